"""Pursuit with one non-zero, in 8-bit arithmetic.

Each patch, less its centre pixel, is scaled to a norm of 127 and rounded, so faint patches keep as
many digits as strong ones. A short holds two taps of a pixel, and later its sum.
"""

cdef enum:
    BYTE_ATOMS = 5  # at a time, for two vectors of shorts: ten sums fill the registers


cdef inline void round_patches(
    const float *corner, const isize *offsets, isize n_taps, float *packed, float *norms
) noexcept nogil:
    """2 * LANES patches. Even shorts take the first LANES of them, and odd shorts the rest."""
    cdef vf centre[2]
    cdef vf scale[2]
    cdef vf taps[2][2]
    cdef vf energy[2]
    cdef vf tap
    cdef isize t
    cdef int h, k
    for h in range(2):
        centre[h] = vf_load(corner + h * LANES + offsets[n_taps])
        energy[0] = energy[1] = vf_set(0)
        for t from 0 <= t < n_taps by 2:
            for k in range(2):
                tap = vf_sub(vf_load(corner + h * LANES + offsets[t + k]), centre[h])
                energy[k] = vf_fma(tap, tap, energy[k])
        tap = vf_sqrt(vf_add(energy[0], energy[1]))
        vf_store(norms + h * LANES, tap)
        scale[h] = vf_div(vf_set(BYTE_TOP), vf_max(tap, vf_set(1e-12)))
    for t from 0 <= t < n_taps by 2:
        for h in range(2):
            for k in range(2):
                tap = vf_sub(vf_load(corner + h * LANES + offsets[t + k]), centre[h])
                taps[h][k] = vf_fma(tap, scale[h], vf_set(128.5))
        vs_store(packed + t * LANES, vs_pack(taps[0][0], taps[0][1], taps[1][0], taps[1][1]))


cdef inline void best_byte_atoms(
    const float *packed, const int32_t[:, :, ::1] blocks, vs *atom, vs *best
) noexcept nogil:
    cdef isize n_pairs = blocks.shape[1] - 2, block, t
    cdef vs total[BYTE_ATOMS][2]
    cdef vs pixels[2]
    cdef vs weights, size, held
    cdef const int32_t *words
    cdef int a, v
    for v in range(2):
        best[v] = atom[v] = vs_set(0)
    for block in range(blocks.shape[0]):
        words = &blocks[block, 0, 0]
        for a in range(BYTE_ATOMS):
            total[a][0] = total[a][1] = vs_repeat(words + n_pairs * BYTE_ATOMS + a)
        for t in range(n_pairs):
            for v in range(2):
                pixels[v] = vs_load(packed + (2 * t + v) * LANES)
            for a in range(BYTE_ATOMS):
                weights = vs_repeat(words + t * BYTE_ATOMS + a)
                for v in range(2):
                    total[a][v] = vs_add(total[a][v], vs_dot(pixels[v], weights))
        for a in range(BYTE_ATOMS):
            weights = vs_repeat(words + (n_pairs + 1) * BYTE_ATOMS + a)
            for v in range(2):
                size, held = vs_abs(total[a][v]), vs_abs(best[v])
                atom[v] = vs_if_greater(size, held, weights, atom[v])
                best[v] = vs_if_greater(size, held, total[a][v], best[v])


def code_pixels_in_bytes(
    const float[:, ::1] grey, const int32_t[:, :, ::1] blocks, float step, isize n_atoms,
    isize side, int32_t[:, :, ::1] bins, float[:, :, ::1] sizes,
):
    cdef isize width = grey.shape[1], run = 4 * LANES, n_taps = side * side - 1
    require(blocks.shape[1] == n_taps // 2 + 2 and blocks.shape[2] == BYTE_ATOMS and side % 2)
    require(bins.shape[0] == sizes.shape[0] == 1 and bins.shape[2] == sizes.shape[2] == width > 0)
    require(bins.shape[1] == sizes.shape[1] == grey.shape[0])
    cdef isize stride = round_up(width, run) + side, y, x, v, at
    cdef float[::1] band = scratch(side * stride), packed = scratch(n_taps * LANES)
    cdef float[::1] row_sizes = scratch(stride)
    cdef int32_t[::1] row_bins = np.empty(stride, np.int32)
    cdef isize[::1] offsets = tap_offsets(side, stride)
    cdef vs atom[2]
    cdef vs best[2]
    cdef vf number, value
    with nogil:
        for y in range(grey.shape[0]):
            load_band(grey, y, side, &band[0], stride)
            for x from 0 <= x < width by 4 * LANES:
                for v in range(2):
                    at = x + 2 * v * LANES
                    round_patches(
                        &band[at], &offsets[0], n_taps, &packed[v * LANES], &row_sizes[at]
                    )
                best_byte_atoms(&packed[0], blocks, atom, best)
                for v in range(4):
                    at = x + v * LANES
                    number = vs_odd(atom[v // 2]) if v % 2 else vs_even(atom[v // 2])
                    value = vs_odd(best[v // 2]) if v % 2 else vs_even(best[v // 2])
                    value = vf_mul(vf_mul(value, vf_load(&row_sizes[at])), vf_set(step / BYTE_TOP))
                    store_votes(number, value, n_atoms, &row_bins[at], &row_sizes[at])
            memcpy(&bins[0, y, 0], &row_bins[0], width * sizeof(int32_t))
            copy_floats(&sizes[0, y, 0], &row_sizes[0], width)
