"""Pixels to float planes, and resizing of those planes."""

ctypedef fused pixel:
    byte
    float


cdef inline float luma(float red, float green, float blue) noexcept nogil:
    # Rec. 601, arranged so that equal channels give their value exactly.
    return green + <float>0.299 * (red - green) + <float>0.114 * (blue - green)


def split_rgb(const pixel[:, :, ::1] image, float[:, :, ::1] out):
    cdef isize i, n = image.shape[0] * image.shape[1]
    require(image.shape[2] == 3 and out.shape[1] * out.shape[2] == n and out.shape[0] in (1, 3))
    cdef const pixel *rgb = &image[0, 0, 0]
    cdef float *planes = &out[0, 0, 0]
    with nogil:
        if out.shape[0] == 1:
            for i in range(n):
                planes[i] = luma(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2])
        else:
            for i in range(n):
                planes[i] = rgb[3 * i]
                planes[n + i] = rgb[3 * i + 1]
                planes[2 * n + i] = rgb[3 * i + 2]


def planes_to_grey(const float[:, :, ::1] planes, float[:, ::1] out):
    cdef isize i, n = out.shape[0] * out.shape[1]
    require(planes.shape[0] == 3 and planes.shape[1] * planes.shape[2] == n)
    cdef const float *red = &planes[0, 0, 0]
    cdef float *grey = &out[0, 0]
    with nogil:
        for i in range(n):
            grey[i] = luma(red[i], red[n + i], red[2 * n + i])


cdef inline isize tap_weights(
    double origin, double step, isize at, isize n_taps, float *weights, isize stride
) noexcept nogil:
    """Weigh the source pixels under output pixel `at`, and return the first of them.

    The footprint is at least one source pixel wide, so enlarging is bilinear.
    """
    cdef double width = max(step, 1.0), start = origin + (at + 0.5) * step - width / 2
    cdef isize k, first = floor_index(start)
    for k in range(n_taps):
        weights[k * stride] = max(
            min(start + width, first + k + 1.0) - max(start, <double>(first + k)), 0.0
        ) / width
    return first


cdef inline isize count_taps(double origin, double step) noexcept nogil:
    if step == floor_index(step) and origin == floor_index(origin):
        return <isize>step
    return floor_index(max(step, 1.0)) + 2


cdef inline void blend_rows(
    const float *plane, isize height, isize width, isize top, const float *weights, isize n_taps,
    isize begin, isize end, float *out,
) noexcept nogil:
    # Summing differences from the first tap keeps a flat region exactly flat.
    cdef const float *base = plane + clamp(top, 0, height - 1) * width
    cdef const float *row
    cdef const float *so_far = base
    cdef float weight
    cdef isize k, x
    for k in range(1, n_taps):
        row, weight = plane + clamp(top + k, 0, height - 1) * width, weights[k]
        if weight != 0:
            for x in range(begin, end):
                out[x] = so_far[x] + weight * (row[x] - base[x])
            so_far = out
    if so_far == base:
        copy_floats(out + begin, base + begin, end - begin)


def resample(
    const float[:, :, ::1] planes, double top, double left, double step_y, double step_x,
    float[:, :, ::1] out,
):
    cdef isize height = planes.shape[1], width = planes.shape[2], n = out.shape[2]
    require(out.shape[0] == planes.shape[0] and min(height, width, n) > 0)
    require(0 < step_y < 1e6 and 0 < step_x < 1e6 and abs(top) + abs(left) < 1e9)
    cdef isize taps_y = count_taps(top, step_y), taps_x = count_taps(left, step_x)
    cdef isize padded = round_up(n, LANES), c, y, x, k, row_top
    cdef float[::1] weights_y = scratch(taps_y), weights_x = scratch(taps_x * padded)
    cdef int32_t[::1] starts = np.empty(padded, np.int32), offsets = np.empty(padded, np.int32)
    for x in range(padded):
        starts[x] = tap_weights(left, step_x, x, taps_x, &weights_x[x], padded)
        offsets[x] = starts[x] - starts[x - x % LANES]
    cdef isize first = starts[0], span = starts[padded - 1] - first + taps_x + 2 * LANES
    cdef isize begin = clamp(first, 0, width - 1), end = clamp(first + span, begin + 1, width)
    cdef float[::1] blended = scratch(width), extended = scratch(span), result = scratch(padded)
    cdef const float *source
    cdef vf base, total
    cdef float value
    with nogil:
        for y in range(out.shape[1]):
            row_top = tap_weights(top, step_y, y, taps_y, &weights_y[0], 1)
            for c in range(out.shape[0]):
                blend_rows(
                    &planes[c, 0, 0], height, width, row_top, &weights_y[0], taps_y,
                    begin, end, &blended[0],
                )
                copy_clamped(&extended[0], &blended[0], width, first, span)
                if step_x <= 2:
                    for x from 0 <= x < padded by LANES:
                        source = &extended[starts[x] - first]
                        total = base = vf_pick(source, &offsets[x])
                        for k in range(1, taps_x):
                            total = vf_fma(
                                vf_load(&weights_x[k * padded + x]),
                                vf_sub(vf_pick(source + k, &offsets[x]), base),
                                total,
                            )
                        vf_store(&result[x], total)
                else:
                    for x in range(n):
                        source = &extended[starts[x] - first]
                        value = source[0]
                        for k in range(1, taps_x):
                            value += weights_x[k * padded + x] * (source[k] - source[0])
                        result[x] = value
                copy_floats(&out[c, y, 0], &result[0], n)
