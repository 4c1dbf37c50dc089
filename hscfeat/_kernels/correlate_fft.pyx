"""Scores of many small filters, by overlap-save FFT.

At each frequency the sum over channels is a complex matrix product, done as three real ones:

    (a + ib)(c + id) = (a + b)c - b(c + d) + i((a + b)c + a(d - c))

A 6x6 filter costs 3.2 multiply-adds for each cell and channel, against 36 done directly.
"""


def fill_scores(const float[::1] constants, float[:, :, ::1] out):
    require(constants.shape[0] == out.shape[2] > 0 and min(out.shape[0], out.shape[1]) > 0)
    cdef isize y, x
    with nogil:
        for x in range(out.shape[1]):
            copy_floats(&out[0, x, 0], &constants[0], out.shape[2])
        for y in range(1, out.shape[0]):
            copy_floats(&out[y, 0, 0], &out[0, 0, 0], out.shape[1] * out.shape[2])


cdef inline vf unround(
    const float *product, const float *terms, isize stride, float step
) noexcept nogil:
    return vf_mul(vf_fma(vf_load(product), vf_load(terms), vf_load(terms + stride)), vf_set(step))


cdef void multiply_frequency(
    Tiles tiles, isize frequency, const float *weights, const float *terms, isize n, isize stride,
    float *products, float *spectra, isize pitch,
) noexcept nogil:
    """Fill in this frequency, and its opposite, in the spectrum of each pair's scores."""
    cdef bint in_bytes = frequency >= tiles.n_exact
    cdef isize other = opposite(frequency), n_rows = 2 * tiles.n_pairs, apart = n_rows * stride
    cdef isize skip = 2 if other == frequency else 1  # it has no conjugate rows
    cdef isize depth = tiles.n_words if in_bytes else tiles.channels
    cdef isize in_stride = tiles.word_stride if in_bytes else tiles.stride, term, row, f, place
    cdef const float *source = &tiles.words[0] if in_bytes else &tiles.floats[0]
    cdef const float *steps = &tiles.steps[3 * frequency * n_rows]
    cdef float *to
    cdef float step_both, step_re, step_im, sign
    cdef vf both, re, im
    for term in range(3):
        multiply(
            source + (3 * frequency + term) * n_rows * in_stride, skip * in_stride,
            weights + term * depth * stride, stride, products + term * apart, skip * stride,
            n_rows // skip, depth, n, in_bytes,
        )
    for row from 0 <= row < n_rows by skip:
        place, sign = (other, -1) if row & 1 else (frequency, 1)
        to = spectra + (row // 2 * TILE + place // TILE) * pitch + place % TILE * 2 * stride
        step_both, step_re, step_im = steps[row], steps[n_rows + row], steps[2 * n_rows + row]
        for f from 0 <= f < n by LANES:
            source = products + row * stride + f
            both = unround(source, terms + f, stride, step_both)
            re = unround(source + apart, terms + 2 * stride + f, stride, step_re)
            im = unround(source + 2 * apart, terms + 4 * stride + f, stride, step_im)
            vf_store(to + f, vf_sub(both, im))
            vf_store(to + stride + f, vf_mul(vf_set(sign), vf_add(both, re)))


cdef void restore_pair(
    Tiles tiles, isize pair, float *spectrum, isize pitch, const float *constants, isize n,
    isize top, isize left, float[:, :, ::1] out,
) noexcept nogil:
    cdef isize stride = out.shape[2], half, y, x, f, out_y, out_x
    cdef float *at
    cdef float *to
    for x in range(TILE):
        at = spectrum + 2 * x * stride
        fft16_channels(at + stride, at, pitch, at + stride, at, pitch, n)
    for y in range(tiles.rows):
        at = spectrum + y * pitch
        fft16_channels(at + stride, at, 2 * stride, at + stride, at, 2 * stride, n)
        for half in range(min(2, tiles.count - 2 * pair)):
            out_y, out_x = corner_of(tiles, 2 * pair + half)
            out_y, out_x = out_y + y - top, out_x - left
            if not 0 <= out_y < out.shape[0]:
                continue
            for x in range(max(-out_x, 0), min(tiles.columns, out.shape[1] - out_x)):
                at, to = spectrum + y * pitch + (2 * x + half) * stride, &out[out_y, out_x + x, 0]
                for f from 0 <= f < n by LANES:
                    vf_store(to + f, vf_add(vf_load(at + f), vf_load(constants + f)))


def correlate_fft(
    Tiles tiles not None, const float[:, :, :, ::1] floats, const float[:, :, :, ::1] words,
    const float[:, :, :, ::1] terms, const float[::1] constants, isize n_filters, isize top,
    isize left, float[:, :, ::1] out,
):
    cdef isize stride = round_up(n_filters, WIDEST), pitch = 2 * TILE * stride + WIDEST
    require(floats.shape[0] == tiles.n_exact and words.shape[0] == FREQUENCIES - tiles.n_exact)
    require(terms.shape[0] == FREQUENCIES and floats.shape[1] == words.shape[1] == terms.shape[1])
    require(floats.shape[2] == tiles.channels and words.shape[2] == tiles.n_words)
    require(floats.shape[3] == words.shape[3] == terms.shape[3] == stride > 0)
    require(terms.shape[1] == 3 and terms.shape[2] == 2)
    require(constants.shape[0] == out.shape[2] == stride)
    cdef float[::1] products = scratch(6 * tiles.n_pairs * stride, False)
    cdef float[::1] spectra = scratch(tiles.n_pairs * TILE * pitch, False)
    cdef isize frequency, pair, n_exact = tiles.n_exact
    cdef const float *weights
    with nogil:
        for frequency in range(FREQUENCIES):
            if opposite(frequency) < frequency:
                continue
            if frequency < n_exact:
                weights = &floats[frequency, 0, 0, 0]
            else:
                weights = &words[frequency - n_exact, 0, 0, 0]
            multiply_frequency(
                tiles, frequency, weights, &terms[frequency, 0, 0, 0], n_filters, stride,
                &products[0], &spectra[0], pitch,
            )
        for pair in range(tiles.n_pairs):
            restore_pair(
                tiles, pair, &spectra[pair * TILE * pitch], pitch, &constants[0], n_filters,
                top, left, out,
            )
