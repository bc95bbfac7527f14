from ner_cli.kernels.native cimport *

cimport cython


@cython.final
cdef class Sharing:
    cdef readonly size width, wide
    cdef Ints2In columns
    cdef Floats2In strengths

    cdef void gather(self, FloatPtr parts, size n, float* out) noexcept nogil
    cdef void spread(self, FloatPtr gradient, float* out) noexcept nogil
