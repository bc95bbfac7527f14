# The array types of every kernel, and the few C functions that they call.
# `In` marks an array that is only read. A digit gives the number of dimensions past one.
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

ctypedef Py_ssize_t size
ctypedef unsigned char u8
ctypedef uint16_t u16
ctypedef int i32
ctypedef uint32_t u32
ctypedef int64_t i64
ctypedef uint64_t u64
ctypedef float f32
ctypedef double f64

ctypedef const u8* BytePtr
ctypedef const i32* IntPtr
ctypedef const f32* FloatPtr
ctypedef const f64* DoublePtr

ctypedef u8[::1] Bytes
ctypedef const u8[::1] BytesIn
ctypedef const u8[:, ::1] Bytes2In
ctypedef const signed char[:, ::1] Octets2In
ctypedef u16[::1] Shorts
ctypedef const u16[::1] ShortsIn
ctypedef i32[::1] Ints
ctypedef const i32[::1] IntsIn
ctypedef i32[:, ::1] Ints2
ctypedef const i32[:, ::1] Ints2In
ctypedef i64[::1] Longs
ctypedef const i64[::1] LongsIn
ctypedef u64[::1] Keys
ctypedef const u64[::1] KeysIn
ctypedef f32[::1] Floats
ctypedef const f32[::1] FloatsIn
ctypedef f32[:, ::1] Floats2
ctypedef const f32[:, ::1] Floats2In
ctypedef f64[::1] Doubles
ctypedef const f64[::1] DoublesIn
ctypedef f64[:, ::1] Doubles2
ctypedef const f64[:, ::1] Doubles2In

cdef extern from * nogil:
    void prefetch "__builtin_prefetch" (const void*)
    int trailing_zeros "__builtin_ctzll" (u64)

cdef extern from "Python.h" nogil:
    u32 to_lower "Py_UNICODE_TOLOWER" (u32)
    u32 to_upper "Py_UNICODE_TOUPPER" (u32)
    bint is_upper "Py_UNICODE_ISUPPER" (u32)
    bint is_lower "Py_UNICODE_ISLOWER" (u32)
    bint is_alpha "Py_UNICODE_ISALPHA" (u32)
    bint is_digit "Py_UNICODE_ISDIGIT" (u32)
    bint is_space "Py_UNICODE_ISSPACE" (u32)
