#!/usr/bin/env bash
# Builds the kernels with AddressSanitizer in build/fuzz, apart from the normal build, and fuzzes.
#   FUZZ_SECONDS  time for each target (default 30)
#   FUZZ_SEED     to repeat a run (default: a new one)
set -euo pipefail
cd "$(dirname "$0")/../.."
python=$PWD/.venv/bin/python
work=build/fuzz

mkdir -p $work
tar -ch --exclude='*.so' --exclude=__pycache__ ner_cli setup.py pyproject.toml README.md |
    tar -x -C $work
(cd $work && CFLAGS="-fsanitize=address -fno-omit-frame-pointer" LDFLAGS=-fsanitize=address \
    "$python" setup.py --quiet build_ext --inplace >build.log)

# Python's own allocator would hide small buffers from the sanitizer, and it never frees all.
export PYTHONMALLOC=malloc PYTHONPATH=$PWD/$work OPENBLAS_NUM_THREADS=1
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=2048
LD_PRELOAD="$(${CC:-cc} -print-file-name=libasan.so) $(${CXX:-c++} -print-file-name=libstdc++.so)" \
    "$python" tests/fuzz/fuzz.py $work/cases "${FUZZ_SECONDS:-30}" "${FUZZ_SEED:-$RANDOM}" "$@"
