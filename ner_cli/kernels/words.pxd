from ner_cli.kernels.native cimport *


cdef size byte_length(u32 lead) noexcept nogil
cdef u32 code_point(BytePtr text, size length) noexcept nogil
