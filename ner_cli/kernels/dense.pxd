from ner_cli.kernels.native cimport *

cimport cython


@cython.final
cdef class Dense:
    cdef Floats2 weights, total, x
    cdef Floats squares, step
    cdef FloatsIn numbers
    cdef const i64[:, ::1] places
    cdef IntsIn sizes
    cdef size local, steps
    cdef f32 rate, dropout

    cdef void remember(self) noexcept nogil
    cdef void score(self, size start, size n, bint alone, u64 random, float* out) noexcept nogil
    cdef void update(self, size t, FloatPtr gradient) noexcept nogil
