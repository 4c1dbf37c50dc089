"""The DFT of 16 points, for a vector of channels at a time."""


cdef inline void butterfly(vf *re, vf *im) noexcept nogil:
    """The DFT of four vectors, in place."""
    cdef vf sum_re = vf_add(re[0], re[2]), sum_im = vf_add(im[0], im[2])
    cdef vf gap_re = vf_sub(re[0], re[2]), gap_im = vf_sub(im[0], im[2])
    cdef vf odd_re = vf_add(re[1], re[3]), odd_im = vf_add(im[1], im[3])
    cdef vf turn_re = vf_sub(im[1], im[3]), turn_im = vf_sub(re[3], re[1])
    re[0], im[0] = vf_add(sum_re, odd_re), vf_add(sum_im, odd_im)
    re[1], im[1] = vf_add(gap_re, turn_re), vf_add(gap_im, turn_im)
    re[2], im[2] = vf_sub(sum_re, odd_re), vf_sub(sum_im, odd_im)
    re[3], im[3] = vf_sub(gap_re, turn_re), vf_sub(gap_im, turn_im)


cdef inline void rotate(vf *re, vf *im, float cosine, float sine) noexcept nogil:
    """Multiply by cosine - i sine."""
    re[0], im[0] = (
        vf_fma(re[0], vf_set(cosine), vf_mul(im[0], vf_set(sine))),
        vf_fma(im[0], vf_set(cosine), vf_mul(re[0], vf_set(-sine))),
    )


cdef inline void load_butterfly(
    const float *in_re, const float *in_im, isize stride, vf *re, vf *im
) noexcept nogil:
    cdef int k
    for k in range(4):
        re[k], im[k] = vf_load(in_re + k * stride), vf_load(in_im + k * stride)
    butterfly(re, im)


cdef inline void fft16(
    const float *in_re, const float *in_im, isize in_stride,
    float *out_re, float *out_im, isize out_stride,
) noexcept nogil:
    """The DFT of 16 vectors, in place or not. Swap the parts on both sides for the inverse."""
    cdef float near = 0.92387953251, half = 0.70710678119, far = 0.38268343237  # cos(k pi / 8)
    cdef vf re[4][4]
    cdef vf im[4][4]
    cdef vf column_re[4]
    cdef vf column_im[4]
    cdef int n, k
    load_butterfly(in_re, in_im, 4 * in_stride, re[0], im[0])
    load_butterfly(in_re + in_stride, in_im + in_stride, 4 * in_stride, re[1], im[1])
    rotate(&re[1][1], &im[1][1], near, far)
    rotate(&re[1][2], &im[1][2], half, half)
    rotate(&re[1][3], &im[1][3], far, near)
    load_butterfly(in_re + 2 * in_stride, in_im + 2 * in_stride, 4 * in_stride, re[2], im[2])
    rotate(&re[2][1], &im[2][1], half, half)
    re[2][2], im[2][2] = im[2][2], vf_sub(vf_set(0), re[2][2])
    rotate(&re[2][3], &im[2][3], -half, half)
    load_butterfly(in_re + 3 * in_stride, in_im + 3 * in_stride, 4 * in_stride, re[3], im[3])
    rotate(&re[3][1], &im[3][1], far, near)
    rotate(&re[3][2], &im[3][2], -half, half)
    rotate(&re[3][3], &im[3][3], -near, -far)
    for k in range(4):
        for n in range(4):
            column_re[n], column_im[n] = re[n][k], im[n][k]
        butterfly(column_re, column_im)
        for n in range(4):
            vf_store(out_re + (4 * n + k) * out_stride, column_re[n])
            vf_store(out_im + (4 * n + k) * out_stride, column_im[n])


cdef void fft16_channels(
    const float *in_re, const float *in_im, isize in_stride,
    float *out_re, float *out_im, isize out_stride, isize n_channels,
) noexcept nogil:
    cdef isize c
    for c from 0 <= c < n_channels by LANES:
        fft16(in_re + c, in_im + c, in_stride, out_re + c, out_im + c, out_stride)
