from ner_cli.kernels.native cimport *

cimport cython


@cython.final
cdef class Network:
    cdef Floats2 first, second
    cdef Floats squares, step
    cdef FloatsIn numbers
    cdef const i64[:, ::1] places
    cdef IntsIn sizes
    cdef Floats2 x, z, hidden
    cdef size width, local
    cdef f32 rate, dropout

    cdef void score(self, size start, size n, bint alone, u64 random, float* out) noexcept nogil
    cdef void update(self, size t, FloatPtr gradient) noexcept nogil
