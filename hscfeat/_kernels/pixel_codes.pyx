"""The code of the patch around each pixel, straight from the rows of the image."""


cdef inline void store_votes(
    vf atom, vf coefficient, isize n_atoms, int32_t *bins, float *sizes
) noexcept nogil:
    vf_store(sizes, vf_abs(coefficient))
    vf_store_int(bins, vf_if_greater(vf_set(0), coefficient, vf_add(atom, vf_set(n_atoms)), atom))


cdef isize[::1] tap_offsets(isize side, isize stride):
    """Where each pixel of a patch lies in a band; the centre comes last."""
    cdef isize[::1] offsets = np.empty(side * side, np.intp)
    cdef isize t, tap, middle = side * side // 2
    for t in range(side * side):
        tap = t + (t >= middle) if t < 2 * middle else middle
        offsets[t] = tap // side * stride + tap % side
    return offsets


cdef inline void load_band(
    const float[:, ::1] grey, isize y, isize side, float *band, isize stride
) noexcept nogil:
    """The `side` rows around row y, with the border replicated."""
    cdef isize dy
    for dy in range(side):
        copy_clamped(
            band + dy * stride, &grey[clamp(y + dy - side // 2, 0, grey.shape[0] - 1), 0],
            grey.shape[1], -(side // 2), stride,
        )


def code_pixels(
    const float[:, ::1] grey, const float[:, ::1] atoms, const float[:, ::1] gram, isize n_atoms,
    isize side, int32_t[:, :, ::1] bins, float[:, :, ::1] sizes,
):
    require_dictionary(atoms, gram, n_atoms, bins.shape[0])
    require(atoms.shape[0] == side * side and bins.shape[0] == sizes.shape[0] > 0 and side % 2)
    require(bins.shape[1] == sizes.shape[1] == grey.shape[0])
    require(bins.shape[2] == sizes.shape[2] == grey.shape[1] > 0)
    # Atoms sum to zero, so any constant may be taken from a patch. Taking its centre pixel makes
    # a flat patch exactly zero, which the rounded mean would not.
    if bins.shape[0] == 1:
        code_pixels_once(grey, atoms, n_atoms, side, bins[0], sizes[0])
    else:
        code_pixels_repeatedly(grey, atoms, gram, n_atoms, side, bins, sizes)


cdef code_pixels_once(
    const float[:, ::1] grey, const float[:, ::1] atoms, isize n_atoms, isize side,
    int32_t[:, ::1] bins, float[:, ::1] sizes,
):
    cdef isize width = grey.shape[1], run = PIXEL_VECTORS * LANES, n_taps = side * side - 1
    cdef isize stride = round_up(width, run) + side, y, x, t, v, n
    cdef float[::1] band = scratch(side * stride), patches = scratch(n_taps * run)
    cdef float[::1] blocks = atom_blocks(atoms, n_atoms, n_taps)
    cdef isize[::1] offsets = tap_offsets(side, stride)
    cdef int32_t run_bins[PIXEL_VECTORS * WIDEST]
    cdef float run_sizes[PIXEL_VECTORS * WIDEST]
    cdef const float *corner
    cdef vf centre
    cdef vf atom[PIXEL_VECTORS]
    cdef vf best[PIXEL_VECTORS]
    with nogil:
        for y in range(grey.shape[0]):
            load_band(grey, y, side, &band[0], stride)
            for x from 0 <= x < width by PIXEL_VECTORS * LANES:
                for v in range(PIXEL_VECTORS):
                    corner = &band[x + v * LANES]
                    centre = vf_load(corner + offsets[n_taps])
                    for t in range(n_taps):
                        vf_store(
                            &patches[t * run + v * LANES],
                            vf_sub(vf_load(corner + offsets[t]), centre),
                        )
                best_atoms(&patches[0], n_taps, &blocks[0], n_atoms, atom, best)
                for v in range(PIXEL_VECTORS):
                    store_votes(
                        atom[v], best[v], n_atoms, run_bins + v * LANES, run_sizes + v * LANES
                    )
                n = min(run, width - x)
                memcpy(&bins[y, x], run_bins, n * sizeof(int32_t))
                copy_floats(&sizes[y, x], run_sizes, n)


cdef code_pixels_repeatedly(
    const float[:, ::1] grey, const float[:, ::1] atoms, const float[:, ::1] gram, isize n_atoms,
    isize side, int32_t[:, :, ::1] bins, float[:, :, ::1] sizes,
):
    cdef isize width = grey.shape[1], stride = width + side, sparsity = bins.shape[0]
    cdef isize y, x, s, dy, dx, k, n
    cdef float[::1] band = scratch(side * stride), patches = scratch(SIGNAL_BLOCK * side * side)
    cdef float[::1] work = scratch(pursuit_scratch(atoms.shape[1], sparsity))
    cdef float[::1] coefficients = scratch(SIGNAL_BLOCK * sparsity)
    cdef int32_t[::1] chosen = np.empty(SIGNAL_BLOCK * sparsity, np.int32)
    cdef float value
    with nogil:
        for y in range(grey.shape[0]):
            load_band(grey, y, side, &band[0], stride)
            for x from 0 <= x < width by SIGNAL_BLOCK:
                n = min(SIGNAL_BLOCK, width - x)
                for s in range(n):
                    value = grey[y, x + s]
                    for dy in range(side):
                        for dx in range(side):
                            patches[(s * side + dy) * side + dx] = (
                                band[dy * stride + x + s + dx] - value
                            )
                pursue(
                    &patches[0], n, atoms, gram, n_atoms, sparsity,
                    &work[0], &chosen[0], &coefficients[0],
                )
                for s in range(n):
                    for k in range(sparsity):
                        value = coefficients[s * sparsity + k]
                        bins[k, y, x + s] = chosen[s * sparsity + k] + n_atoms * (value < 0)
                        sizes[k, y, x + s] = cmath.fabsf(value)
