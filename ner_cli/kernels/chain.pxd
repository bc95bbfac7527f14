from ner_cli.kernels.native cimport *

cimport cython


cdef f64 softmax(FloatPtr scores, size k, size width, float* out) noexcept nogil


@cython.final
cdef class Lattice:
    cdef readonly size k, width
    cdef Floats2 transitions
    cdef Doubles2 fixed, varying, psi, alpha, beta
    cdef Ints2 into_block, out_of_block, into_tag
    cdef FloatPtr edges
    cdef size length

    cdef void load(self) noexcept nogil
    cdef DoublePtr potentials(self, size t, bint transposed) noexcept nogil
    cdef void deltas(self, float* scores, FloatPtr edges, size n) noexcept nogil
    cdef f32 arrival(self, FloatPtr delta, FloatPtr edges, size n, size t, size i, size j) noexcept nogil
    cdef f32 trace(self, FloatPtr delta, FloatPtr edges, size n, size t, int* path) noexcept nogil
    cdef f64 forward(self, FloatPtr scores, FloatPtr edges, size n) noexcept nogil
    cdef void backward(self) noexcept nogil
    cdef void add_marginals(self, size t, f32 weight, float* out) noexcept nogil
    cdef void add_pairs(self, size t, f64 weight, f64 floor, double* out) noexcept nogil
    cdef f64 span(self, size start, size end, i32 kind, IntsIn types, Bytes2In joins, double* scratch) noexcept nogil
