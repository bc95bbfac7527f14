from ner_cli.kernels.native cimport *

cimport cython


cdef void adagrad(float* weights, float* squares, FloatPtr gradient, f32 rate, size width) noexcept nogil


@cython.final
cdef class Table:
    cdef readonly size width, longest
    cdef i32 used
    cdef f32 rate
    cdef Floats2 weights, squares
    cdef Ints2 entries, active
    cdef Ints2In features
    cdef Longs rows
    cdef size local_slots
    cdef i32 dropout

    cdef i32 row(self, i32 feature) noexcept nogil
    cdef void choose(self, size first, size n, bint alone, u64 random) noexcept nogil
    cdef void score(self, size first, size n, bint alone, u64 random, float* out) noexcept nogil
    cdef void update(self, size t, FloatPtr gradient) noexcept nogil
