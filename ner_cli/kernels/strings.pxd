from ner_cli.kernels.native cimport *


cdef u64 hash_bytes(BytePtr text, size length) noexcept nogil
