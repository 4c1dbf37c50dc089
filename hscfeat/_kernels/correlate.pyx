"""Filter scores at every position of a level, whose padding is never stored.

A filter scores its truncation weight t on each cell that lies outside the level. That equals the
constant sum(t), plus a channel of ones inside the level weighted by -t; outside, all is zero.
"""


cdef inline void load_cells(
    const float[:, :, ::1] cells, isize y, isize left, isize n, float *to, isize stride
) noexcept nogil:
    """Copy n cells of a row, each followed by its 1. Cells outside the level are all zero."""
    cdef isize x, channels = cells.shape[2]
    for x in range(n):
        if 0 <= y < cells.shape[0] and 0 <= left + x < cells.shape[1]:
            copy_floats(to + x * stride, &cells[y, left + x, 0], channels)
            to[x * stride + channels] = 1
        else:
            clear_floats(to + x * stride, channels + 1)


cdef inline void fill_scores(float[:, :, ::1] out, const float[::1] constants) noexcept nogil:
    cdef isize y, x, f
    for x in range(out.shape[1]):
        for f in range(out.shape[2]):
            out[0, x, f] = constants[f]
    for y in range(1, out.shape[0]):
        copy_floats(&out[y, 0, 0], &out[0, 0, 0], out.shape[1] * out.shape[2])


def correlate(
    const float[:, :, ::1] cells, const float[:, ::1] weights, const float[::1] constants,
    isize height, isize top, isize left, float[:, :, ::1] out,
):
    cdef isize n_filters = out.shape[2], columns = out.shape[1], stride = weights.shape[1]
    cdef isize channels = cells.shape[2] + 1, width = weights.shape[0] // channels
    require(weights.shape[0] == width * channels and constants.shape[0] == n_filters)
    require(stride >= round_up(height * n_filters, WIDEST) and min(out.shape[0], columns) > 0)
    cdef float[::1] row = scratch((columns + width) * channels, False)
    cdef float[::1] products = scratch(columns * stride, False)
    cdef isize y, dy, x, f
    cdef float *target
    cdef const float *source
    with nogil:
        fill_scores(out, constants)
        # With channels last, a filter row meets one run of memory. So each row of cells is
        # multiplied once by all rows of all filters, and each product goes to its own score row.
        for y in range(max(top, 0), min(top + out.shape[0] + height - 1, cells.shape[0])):
            load_cells(cells, y, left, columns + width - 1, &row[0], channels)
            multiply(
                &row[0], channels, &weights[0, 0], stride, &products[0], stride,
                columns, weights.shape[0], height * n_filters,
            )
            for dy in range(max(y - top - out.shape[0] + 1, 0), min(y - top + 1, height)):
                for f in range(n_filters):
                    target, source = &out[y - top - dy, 0, f], &products[dy * n_filters + f]
                    for x in range(columns):
                        target[x * n_filters] += source[x * stride]
