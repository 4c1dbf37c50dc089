"""The 31-channel HOG of Felzenszwalb, Girshick, McAllester and Ramanan (2010)."""


cdef inline vf nearest_direction(vf dx, vf dy) noexcept nogil:
    """The nearest of 18 directions. A vertical gradient is a tie, and goes to 4 or 13."""
    cdef vf zero = vf_set(0), across = vf_abs(dx), up = vf_abs(dy), sector = zero
    # Tangents of 10, 30, 50 and 70 degrees part the directions of the first quadrant.
    sector = vf_if_greater(up, vf_mul(across, vf_set(0.17632698)), vf_set(1), sector)
    sector = vf_if_greater(up, vf_mul(across, vf_set(0.57735027)), vf_set(2), sector)
    sector = vf_if_greater(up, vf_mul(across, vf_set(1.19175359)), vf_set(3), sector)
    sector = vf_if_greater(up, vf_mul(across, vf_set(2.74747742)), vf_set(4), sector)
    cdef vf upper = vf_if_greater(zero, dx, vf_sub(vf_set(9), sector), sector)
    cdef vf lower = vf_if_greater(dx, zero, vf_sub(vf_set(18), sector), vf_add(vf_set(9), sector))
    lower = vf_if_greater(lower, vf_set(17), zero, lower)
    return vf_if_greater(zero, dy, lower, upper)


def gradient_votes(
    const float[:, :, ::1] planes, int32_t[:, :, ::1] bins, float[:, :, ::1] sizes
):
    cdef isize n_planes = planes.shape[0], height = planes.shape[1], width = planes.shape[2]
    require(bins.shape[0] == sizes.shape[0] == 1 and bins.shape[1] == sizes.shape[1] == height)
    require(bins.shape[2] == sizes.shape[2] == width > 0 and height > 0)
    cdef isize stride = round_up(width, LANES) + 2, slot = n_planes * stride, y, x, c
    cdef float[::1] rows = scratch(3 * slot), row_sizes = scratch(stride)
    cdef int32_t[::1] row_bins = np.empty(stride, np.int32)
    cdef const float *above
    cdef const float *here
    cdef const float *below
    cdef vf dx, dy, energy, best_dx, best_dy, best
    with nogil:
        # Three rows with replicated ends take turns; row y sits in slot (y + 3) % 3.
        for y in range(-2, height):
            for c in range(n_planes):
                copy_clamped(
                    &rows[(y + 4) % 3 * slot + c * stride],
                    &planes[c, clamp(y + 1, 0, height - 1), 0], width, -1, stride,
                )
            if y < 0:
                continue
            above, here = &rows[(y + 2) % 3 * slot], &rows[y % 3 * slot]
            below = &rows[(y + 1) % 3 * slot]
            for x from 0 <= x < width by LANES:
                best = best_dx = best_dy = vf_set(0)
                for c in range(n_planes):
                    dx = vf_sub(vf_load(here + c * stride + x + 2), vf_load(here + c * stride + x))
                    dy = vf_sub(
                        vf_load(below + c * stride + x + 1), vf_load(above + c * stride + x + 1)
                    )
                    energy = vf_fma(dx, dx, vf_mul(dy, dy))
                    best_dx = vf_if_greater(energy, best, dx, best_dx)
                    best_dy = vf_if_greater(energy, best, dy, best_dy)
                    best = vf_max(energy, best)
                vf_store(&row_sizes[x], vf_sqrt(best))
                vf_store_int(&row_bins[x], nearest_direction(best_dx, best_dy))
            memcpy(&bins[0, y, 0], &row_bins[0], width * sizeof(int32_t))
            copy_floats(&sizes[0, y, 0], &row_sizes[0], width)


cdef inline void cell_energies(
    const float *histograms, isize stride, isize columns, float *out
) noexcept nogil:
    """Energies of a row of cells at out[1:columns + 1], with the ends repeated on either side."""
    cdef isize x, o
    cdef vf both, energy
    for x from 0 <= x < columns by LANES:
        energy = vf_set(0)
        for o in range(9):
            both = vf_add(
                vf_load(histograms + o * stride + x), vf_load(histograms + (o + 9) * stride + x)
            )
            energy = vf_fma(both, both, energy)
        vf_store(out + x + 1, energy)
    out[0], out[columns + 1] = out[1], out[columns]


cdef inline vf block_factor(const float *upper, const float *lower) noexcept nogil:
    cdef vf energy = vf_add(
        vf_add(vf_load(upper), vf_load(upper + 1)), vf_add(vf_load(lower), vf_load(lower + 1))
    )
    return vf_div(vf_set(1), vf_sqrt(vf_add(energy, vf_set(1e-4))))


cdef inline void normalise_gradients(
    const float *histograms, isize stride, const float *above, const float *here,
    const float *below, float *channels,
) noexcept nogil:
    """The 31 channels of LANES neighbouring cells, one vector per channel."""
    cdef vf factors[4]
    cdef vf texture[4]
    cdef vf value, capped, total
    cdef int o, b
    factors[0], factors[1] = block_factor(here, below), block_factor(above, here)
    factors[2], factors[3] = block_factor(here - 1, below - 1), block_factor(above - 1, here - 1)
    for b in range(4):
        texture[b] = vf_set(0)
    for o in range(27):
        if o < 18:
            value = vf_load(histograms + o * stride)
        else:
            value = vf_add(
                vf_load(histograms + (o - 18) * stride), vf_load(histograms + (o - 9) * stride)
            )
        total = vf_set(0)
        for b in range(4):
            capped = vf_min(vf_mul(value, factors[b]), vf_set(0.2))
            total = vf_add(total, capped)
            if o < 18:
                texture[b] = vf_add(texture[b], capped)
        vf_store(channels + o * LANES, vf_mul(total, vf_set(0.5)))
    for b in range(4):
        vf_store(channels + (27 + b) * LANES, vf_mul(texture[b], vf_set(0.2357)))


def hog_cells(
    const int32_t[:, :, ::1] bins, const float[:, :, ::1] sizes, isize cell, float[:, :, :] out
):
    require_votes(bins, sizes, cell, out)
    require(out.shape[2] == 31)
    cdef isize rows = out.shape[0], columns = out.shape[1], y, x, i, c
    cdef isize stride = round_up(columns, LANES) + 3, slot = 18 * stride
    cdef float[::1] histograms = scratch(2 * slot), energies = scratch(3 * stride)
    cdef float channels[31 * WIDEST]
    cdef float *ahead
    cdef float *target
    with nogil:
        # A row needs the energy of the next, so pooling runs one row ahead.
        for y in range(-1, rows):
            if y + 1 < rows:
                ahead = &histograms[(y + 1) % 2 * slot]
                clear_floats(ahead, slot)
                pool_row(bins, sizes, cell, True, y + 1, ahead + 1, 1, stride)
                cell_energies(ahead + 1, stride, columns, &energies[(y + 1) % 3 * stride])
            if y < 0:
                continue
            for x from 0 <= x < columns by LANES:
                normalise_gradients(
                    &histograms[y % 2 * slot + x + 1], stride,
                    &energies[max(y - 1, 0) % 3 * stride + x + 1],
                    &energies[y % 3 * stride + x + 1],
                    &energies[min(y + 1, rows - 1) % 3 * stride + x + 1], channels,
                )
                for i in range(min(LANES, columns - x)):
                    target = &out[y, x + i, 0]
                    for c in range(31):
                        target[c] = channels[c * LANES + i]
