"""Scores of many small filters, by overlap-save FFT on tiles of 16x16 cells.

Filters are real, so two tiles travel as the real and imaginary parts of one. At each frequency the
sum over channels is a complex matrix product, done as three real ones:

    (a + ib)(c + id) = (a + b)c - b(c + d) + i((a + b)c + a(d - c))

Frequency -k has the conjugate weights of k, so its conjugated tiles join the rows of k's product.
A 6x6 filter costs 3.2 multiply-adds for each cell and channel, against 36 done directly.
"""

cdef enum:
    TILE = 16
    FREQUENCIES = 144  # rows 0 to 8 of a tile's spectrum
    PAIRS = 9  # pairs of tiles in a batch, for which the filters' spectra are read once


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


cdef inline isize opposite(isize frequency) noexcept nogil:
    return (TILE - frequency // TILE) % TILE * TILE + (TILE - frequency % TILE) % TILE


cdef inline isize product_row(isize frequency, isize pair) noexcept nogil:
    """The row of the first of the three products; the others follow 2 * PAIRS rows apart."""
    cdef isize other = opposite(frequency)
    return min(frequency, other) * 6 * PAIRS + 2 * pair + (other < frequency)


cdef struct Tiling:
    isize top, left  # the cell under the first score of the first tile
    isize rows, columns  # valid scores in a tile
    isize across, count


cdef void transform_pair(
    const float[:, :, ::1] cells, Tiling *tiling, isize first_tile, isize pair,
    float *tile, float *line, float *operands, isize stride,
) noexcept nogil:
    cdef isize n = cells.shape[2] + 1, plane = TILE * TILE * stride + WIDEST
    cdef isize half, index, y, x, c, frequency
    cdef float *line_im = line + TILE * stride
    cdef float *to
    cdef vf re, im, sign
    for y in range(TILE):
        for half in range(2):
            index = first_tile + 2 * pair + half
            load_cells(
                cells, tiling.top + index // tiling.across * tiling.rows + y,
                tiling.left + index % tiling.across * tiling.columns,
                TILE, line + half * TILE * stride, stride,
            )
        to = tile + y * stride
        fft16_channels(line, line_im, stride, to, to + plane, TILE * stride, n)
    for x in range(TILE):
        to = tile + x * TILE * stride
        fft16_channels(to, to + plane, stride, to, to + plane, stride, n)
        for y in range(TILE):
            frequency = y * TILE + x
            sign = vf_set(-1 if opposite(frequency) < frequency else 1)
            to = operands + product_row(frequency, pair) * stride
            for c from 0 <= c < n by LANES:
                re = vf_load(tile + (x * TILE + y) * stride + c)
                im = vf_mul(sign, vf_load(tile + plane + (x * TILE + y) * stride + c))
                vf_store(to + c, vf_add(re, im))
                vf_store(to + 2 * PAIRS * stride + c, re)
                vf_store(to + 4 * PAIRS * stride + c, im)


cdef void restore_pair(
    const float *products, Tiling *tiling, isize first_tile, isize pair, float *tile, float *line,
    const float[::1] constants, isize n, isize top, isize left, float[:, :, ::1] out,
) noexcept nogil:
    cdef isize stride = out.shape[2], plane = TILE * TILE * stride + WIDEST
    cdef isize half, index, y, x, f, frequency, out_y, out_x
    cdef float *line_im = line + TILE * stride
    cdef const float *source
    cdef float *to
    cdef vf both, sign
    for x in range(TILE):
        for y in range(TILE):
            frequency = y * TILE + x
            sign = vf_set(-1 if opposite(frequency) < frequency else 1)
            source = products + product_row(frequency, pair) * stride
            for f from 0 <= f < n by LANES:
                both = vf_load(source + f)
                vf_store(
                    line + y * stride + f, vf_sub(both, vf_load(source + 4 * PAIRS * stride + f))
                )
                vf_store(
                    line_im + y * stride + f,
                    vf_mul(sign, vf_add(both, vf_load(source + 2 * PAIRS * stride + f))),
                )
        to = tile + x * stride
        fft16_channels(line_im, line, stride, to + plane, to, TILE * stride, n)
    for y in range(tiling.rows):
        to = tile + y * TILE * stride
        fft16_channels(to + plane, to, stride, line_im, line, stride, n)
        for half in range(2):
            index = first_tile + 2 * pair + half
            out_y = tiling.top - top + index // tiling.across * tiling.rows + y
            out_x = tiling.left - left + index % tiling.across * tiling.columns
            if index >= tiling.count or out_y >= out.shape[0]:
                continue
            for x in range(min(tiling.columns, out.shape[1] - out_x)):
                source, to = line + (half * TILE + x) * stride, &out[out_y, out_x + x, 0]
                for f from 0 <= f < n by LANES:
                    vf_store(to + f, vf_add(vf_load(source + f), vf_load(&constants[f])))


def correlate_fft(
    const float[:, :, ::1] cells, const float[:, :, :, ::1] spectra, const float[::1] constants,
    isize n_filters, isize height, isize width, isize top, isize left, float[:, :, ::1] out,
):
    cdef isize channels = cells.shape[2] + 1, in_stride = round_up(channels, LANES)
    cdef isize out_stride = out.shape[2], widest = max(in_stride, out_stride)
    require(spectra.shape[0] == FREQUENCIES and spectra.shape[1] == 3)
    require(spectra.shape[2] == channels and min(out.shape[0], out.shape[1]) > 0)
    require(spectra.shape[3] == constants.shape[0] == out_stride == round_up(n_filters, WIDEST))
    require(0 < height <= TILE and 0 < width <= TILE)

    # Tiles cover only the positions where a filter touches the level.
    cdef Tiling tiling
    tiling.top, tiling.left = max(top, 1 - height), max(left, 1 - width)
    tiling.rows, tiling.columns = TILE + 1 - height, TILE + 1 - width
    cdef isize rows = max(min(top + out.shape[0], cells.shape[0]) - tiling.top, 0)
    cdef isize columns = max(min(left + out.shape[1], cells.shape[1]) - tiling.left, 0)
    tiling.across = round_up(columns, tiling.columns) // tiling.columns
    tiling.count = tiling.across * (round_up(rows, tiling.rows) // tiling.rows)

    cdef float[::1] tile = scratch(2 * (TILE * TILE * widest + WIDEST), False)
    cdef float[::1] in_line = scratch(2 * TILE * in_stride)
    cdef float[::1] out_line = scratch(2 * TILE * out_stride, False)
    cdef float[::1] operands = scratch(FREQUENCIES * 6 * PAIRS * in_stride, False)
    cdef float[::1] products = scratch(FREQUENCIES * 6 * PAIRS * out_stride, False)
    cdef isize first_tile, n_pairs, pair, frequency, term, row, skip
    with nogil:
        fill_scores(out, constants)
        for first_tile from 0 <= first_tile < tiling.count by 2 * PAIRS:
            n_pairs = min(PAIRS, (tiling.count - first_tile + 1) // 2)
            for pair in range(n_pairs):
                transform_pair(
                    cells, &tiling, first_tile, pair, &tile[0], &in_line[0], &operands[0], in_stride
                )
            for frequency in range(FREQUENCIES):
                if opposite(frequency) < frequency:
                    continue
                skip = 2 if opposite(frequency) == frequency else 1  # it has no conjugate rows
                for term in range(3):
                    row = (3 * frequency + term) * 2 * PAIRS
                    multiply(
                        &operands[row * in_stride], skip * in_stride,
                        &spectra[frequency, term, 0, 0], out_stride,
                        &products[row * out_stride], skip * out_stride,
                        2 * n_pairs // skip, channels, n_filters,
                    )
            for pair in range(n_pairs):
                restore_pair(
                    &products[0], &tiling, first_tile, pair, &tile[0], &out_line[0],
                    constants, n_filters, top, left, out,
                )
