"""Filter scores at every position of a level, whose padding is never stored.

A filter scores its truncation weight t on each cell that lies outside the level. That equals the
constant sum(t), plus a channel of ones inside the level weighted by -t; outside, all is zero.
"""


cdef void tabulate_offsets(
    const float[:, ::1] terms, isize first, isize last, int zero, isize columns, float *inside,
    float *offsets,
) noexcept nogil:
    """What a filter row adds at each x besides its product: the channel of ones, and the zero."""
    cdef isize x, j, width = terms.shape[0] - 2, stride = terms.shape[1]
    for x in range(first, last):
        inside[x] = 1
    multiply(inside, 1, &terms[2, 0], stride, offsets, stride, columns, width, stride)
    for x in range(columns * (zero != 0)):
        for j in range(stride):
            offsets[x * stride + j] -= zero * terms[1, j]


def correlate(
    const float[:, :, ::1] cells, bint in_bytes, int zero, const float[:, ::1] weights,
    const float[:, ::1] terms, const float[::1] constants, isize height, isize top, isize left,
    float[:, :, ::1] out,
):
    cdef isize rows = out.shape[0], columns = out.shape[1], n_filters = out.shape[2]
    cdef isize words = cells.shape[2], width = terms.shape[0] - 2, stride = weights.shape[1]
    cdef isize n = height * n_filters, span = columns + width - 1
    require(weights.shape[0] == width * words > 0 and constants.shape[0] == n_filters)
    require(stride == terms.shape[1] >= round_up(n, WIDEST) and min(rows, columns, n) > 0)
    cdef isize first = clamp(-left, 0, span), last = clamp(cells.shape[1] - left, first, span)
    cdef isize length = (rows + height) * n_filters + stride, y, x, j
    cdef float[::1] row = scratch(span * words, False), inside = scratch(span)
    cdef float[::1] products = scratch(columns * stride, False), sums = scratch(columns * length)
    cdef float[::1] offsets = scratch(columns * stride, False)
    cdef float *target
    cdef vf score
    with nogil:
        tabulate_offsets(terms, first, last, zero, columns, &inside[0], &offsets[0])
        memset(&row[0], zero, span * words * sizeof(float))
        # With channels last, a filter row meets one run of memory. So each row of cells is
        # multiplied once by all rows of all filters, bottom row first. The products then belong to
        # consecutive rows of scores, which are summed in a column-major array.
        for y in range(max(top, 0), min(top + rows + height - 1, cells.shape[0])):
            if last > first:
                copy_floats(&row[first * words], &cells[y, left + first, 0], (last - first) * words)
            multiply(
                &row[0], words, &weights[0, 0], stride, &products[0], stride,
                columns, weights.shape[0], n, in_bytes,
            )
            for x in range(columns):
                target = &sums[x * length + (y - top) * n_filters]
                for j from 0 <= j < n by LANES:
                    score = vf_fma(
                        vf_load(&products[x * stride + j]), vf_load(&terms[0, j]),
                        vf_load(&offsets[x * stride + j]),
                    )
                    vf_store(target + j, vf_add(vf_load(target + j), score))
        for j in range(n_filters):
            for y in range(rows):
                target = &sums[(y + height - 1) * n_filters + j]
                for x in range(columns):
                    out[y, x, j] = target[x * length] + constants[j]
