"""Compiled loops: arrays in, numbers out, no policy and no messages.

Nothing here checks an index, so callers pass arrays of the shapes each kernel states.
"""

import os

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

if __cpu_features__.get("AVX2") and not os.environ.get("NER_PORTABLE"):
    __path__.insert(0, os.path.join(__path__[0], "avx2"))
