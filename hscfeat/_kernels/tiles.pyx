"""The spectra of a level's overlapping tiles of 16x16 cells, as `correlate_fft` multiplies them.

Filters are real, so two tiles travel as the real and imaginary parts of one. Frequency -k has the
conjugate weights of k, so its conjugated tiles join the rows of k.
"""

cdef enum:
    TILE = 16
    FREQUENCIES = 144  # rows 0 to 8 of a tile's spectrum
    PAIRS = 9  # pairs of tiles in a batch, for which the filters' spectra are read once
    BYTE_ZERO = 64  # as in `filters.py`


cdef inline isize opposite(isize frequency) noexcept nogil:
    return (TILE - frequency // TILE) % TILE * TILE + (TILE - frequency % TILE) % TILE


cdef class Tiles:
    cdef isize height, width  # of the filters
    cdef isize rows, columns  # valid scores in a tile
    cdef isize across, first, count, n_pairs
    cdef isize channels, stride, n_words, word_stride
    # Rows by frequency, term, pair and sign: floats below frequency n_exact, and bytes from there.
    cdef readonly isize n_exact
    cdef float[::1] floats, words, steps


cdef inline (isize, isize) corner_of(Tiles tiles, isize index) noexcept nogil:
    """Tiles cover the positions where a filter touches the level."""
    index += tiles.first
    return (
        1 - tiles.height + index // tiles.across * tiles.rows,
        1 - tiles.width + index % tiles.across * tiles.columns,
    )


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


cdef inline float round_row(const float *row, isize n, isize n_words, float *out) noexcept nogil:
    """Word j takes value j of each quarter of the row. Gives the step of the bytes."""
    cdef vf largest = vf_set(1e-30), zero = vf_set(BYTE_ZERO + 0.5), scale
    cdef isize j
    for j from 0 <= j < n by LANES:
        largest = vf_max(largest, vf_abs(vf_load(row + j)))
    cdef float step = vf_largest(largest) / (BYTE_ZERO - 1)
    scale = vf_set(1 / step)
    for j from 0 <= j < n_words by LANES:
        vs_store(out + j, vs_pack(
            vf_fma(vf_load(row + j), scale, zero),
            vf_fma(vf_load(row + n_words + j), scale, zero),
            vf_fma(vf_load(row + 2 * n_words + j), scale, zero),
            vf_fma(vf_load(row + 3 * n_words + j), scale, zero),
        ))
    return step


cdef inline void store_terms(
    Tiles tiles, isize frequency, isize pair, const float *source_re, const float *source_im,
    float *spare,
) noexcept nogil:
    """The rows a + b, a and b, for the cell a + ib of a pair's spectrum."""
    cdef isize c, term, other = opposite(frequency), n_rows = 2 * tiles.n_pairs
    cdef isize row = 3 * min(frequency, other) * n_rows + 2 * pair + (other < frequency)
    cdef bint exact = min(frequency, other) < tiles.n_exact
    cdef float *to = &tiles.floats[row * tiles.stride] if exact else spare
    cdef isize apart = tiles.stride * (n_rows if exact else 1)
    cdef vf re, im, sign = vf_set(-1 if other < frequency else 1)
    for c from 0 <= c < tiles.channels by LANES:
        re, im = vf_load(source_re + c), vf_mul(sign, vf_load(source_im + c))
        vf_store(to + c, vf_add(re, im))
        vf_store(to + apart + c, re)
        vf_store(to + 2 * apart + c, im)
    for term in range(3):
        tiles.steps[row] = 1 if exact else round_row(
            to + term * apart, tiles.channels, tiles.n_words, &tiles.words[row * tiles.word_stride]
        )
        row += n_rows


cdef void transform_pair(
    const float[:, :, ::1] cells, Tiles tiles, isize pair, float *tile, float *line
) noexcept nogil:
    cdef isize n = tiles.channels, stride = tiles.stride, pitch = 2 * TILE * stride + WIDEST
    cdef isize half, y, x, top, left
    cdef float *line_im = line + TILE * stride
    cdef float *to
    for y in range(TILE):
        for half in range(2):
            top, left = corner_of(tiles, 2 * pair + half)
            load_cells(cells, top + y, left, TILE, line + half * TILE * stride, stride)
        to = tile + 2 * y * stride
        fft16_channels(line, line_im, stride, to, to + stride, pitch, n)
    for x in range(TILE):
        to = tile + x * pitch
        fft16_channels(to, to + stride, 2 * stride, to, to + stride, 2 * stride, n)
        for y in range(TILE):
            to = tile + x * pitch + 2 * y * stride
            store_terms(tiles, y * TILE + x, pair, to, to + stride, line + 2 * TILE * stride)


def transform_tiles(const float[:, :, ::1] cells, isize height, isize width, isize n_exact):
    require(0 < height <= TILE and 0 < width <= TILE and 0 < n_exact <= FREQUENCIES)
    cdef isize rows = TILE + 1 - height, columns = TILE + 1 - width, first, pair, n_rows
    cdef isize across = whole_steps(cells.shape[1] + width - 1, columns)
    cdef isize count = across * whole_steps(cells.shape[0] + height - 1, rows)
    cdef isize channels = cells.shape[2] + 1, stride = round_up(channels, LANES)
    cdef float[::1] tile = scratch(TILE * (2 * TILE * stride + WIDEST), False)
    cdef float[::1] line = scratch((2 * TILE + 3) * stride)
    cdef Tiles tiles
    for first in range(0, count, 2 * PAIRS):
        tiles = Tiles()
        tiles.height, tiles.width, tiles.rows, tiles.columns = height, width, rows, columns
        tiles.across, tiles.first, tiles.count = across, first, min(2 * PAIRS, count - first)
        tiles.n_pairs, tiles.n_exact = whole_steps(tiles.count, 2), n_exact
        tiles.channels, tiles.stride, tiles.n_words = channels, stride, whole_steps(channels, 4)
        tiles.word_stride, n_rows = round_up(tiles.n_words, LANES), 6 * tiles.n_pairs
        tiles.floats = scratch(n_exact * n_rows * stride, False)
        tiles.words = scratch(
            (n_exact < FREQUENCIES) * FREQUENCIES * n_rows * tiles.word_stride, False
        )
        tiles.steps = scratch(FREQUENCIES * n_rows, False)
        with nogil:
            for pair in range(tiles.n_pairs):
                transform_pair(cells, tiles, pair, &tile[0], &line[0])
        yield tiles
