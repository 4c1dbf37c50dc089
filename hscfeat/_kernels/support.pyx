"""Declarations and scratch memory shared by all kernels.

Loops over vectors are written `for ... from ... by`: without the GIL, `range` needs a literal step.
"""

cimport libc.math as cmath
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uintptr_t
from libc.string cimport memcpy, memset

import numpy as np


cdef extern from "simd.h" nogil:
    enum: LANES
    ctypedef struct vf:
        pass
    vf vf_load(const float *p)
    vf vf_load_bytes(const int8_t *p)
    vf vf_pick(const float *p, const int32_t *index)
    void vf_store(float *p, vf a)
    void vf_store_int(int32_t *p, vf a)
    vf vf_set(float x)
    vf vf_lane_numbers()
    vf vf_add(vf a, vf b)
    vf vf_sub(vf a, vf b)
    vf vf_mul(vf a, vf b)
    vf vf_div(vf a, vf b)
    vf vf_fma(vf a, vf b, vf c)
    vf vf_max(vf a, vf b)
    vf vf_min(vf a, vf b)
    vf vf_abs(vf a)
    vf vf_sqrt(vf a)
    vf vf_if_greater(vf a, vf b, vf x, vf y)
    float vf_sum(vf a)
    float vf_largest(vf a)
    ctypedef struct vs:
        pass
    vs vs_load(const void *p)
    void vs_store(void *p, vs a)
    vs vs_set(int16_t x)
    vs vs_repeat(const void *p)
    vs vs_pack(vf a, vf b, vf c, vf d)
    vs vs_add(vs a, vs b)
    vs vs_dot(vs a, vs b)
    vs vs_abs(vs a)
    vs vs_if_greater(vs a, vs b, vs x, vs y)
    vf vs_even(vs a)
    vf vs_odd(vs a)
    vf vs_pair_sums(vs a)
    int cpu_tier()

ctypedef Py_ssize_t isize
ctypedef uint8_t byte

cdef enum:
    WIDEST = 16  # lanes of the widest tier; padded arrays suit every tier


def best_tier():
    return cpu_tier()


cdef inline isize whole_steps(isize n, isize step) noexcept nogil:
    return (n + step - 1) // step


cdef inline isize round_up(isize n, isize step) noexcept nogil:
    return whole_steps(n, step) * step


cdef inline isize clamp(isize n, isize low, isize high) noexcept nogil:
    return min(max(n, low), high)


cdef inline isize floor_index(double x) noexcept nogil:
    return <isize>cmath.floor(x)


cdef inline void copy_floats(float *to, const float *source, isize n) noexcept nogil:
    memcpy(to, source, n * sizeof(float))


cdef inline void clear_floats(float *to, isize n) noexcept nogil:
    memset(to, 0, n * sizeof(float))


cdef inline void copy_clamped(
    float *to, const float *row, isize width, isize first, isize n
) noexcept nogil:
    """Copy row[first:first + n], repeating the row's ends where that range leaves it."""
    cdef isize x, begin = clamp(-first, 0, n), end = clamp(width - first, begin, n)
    for x in range(begin):
        to[x] = row[0]
    if end > begin:
        copy_floats(to + begin, row + first + begin, end - begin)
    for x in range(end, n):
        to[x] = row[width - 1]


cdef float[::1] scratch(isize n, bint zeroed=True):
    """Floats that start on a cache line, with room for a vector to overhang the end."""
    cdef float[::1] block = (np.zeros if zeroed else np.empty)(n + 2 * WIDEST, np.float32)
    return block[(64 - <uintptr_t>&block[0] % 64) % 64 // sizeof(float):]


cdef int require(bint holds) except -1:
    """Python validates first; this keeps a caller's slip from becoming a stray write."""
    if not holds:
        raise ValueError("a kernel was given arrays whose shapes do not fit together")
    return 0
