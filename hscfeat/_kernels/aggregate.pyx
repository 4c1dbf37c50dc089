"""Pooling of per-pixel votes into cells, and the normalisation that makes them HSC.

Pixel x lies at cell coordinate (x + 0.5) / cell - 0.5 and votes bilinearly for the cells around it.
"""


cdef void pool_row(
    const int32_t[:, :, ::1] bins, const float[:, :, ::1] sizes, isize cell, bint soft, isize row,
    float *histograms, isize cell_stride, isize bin_stride,
) noexcept nogil:
    """Add the votes for one row of cells. `histograms` has a spare cell before it and two after."""
    cdef isize width = bins.shape[2], plane, y, phase, x
    cdef float vertical, position, near, far, size
    cdef const int32_t *row_bins
    cdef const float *row_sizes
    cdef float *target
    cdef float *vote
    for y in range(max((row - 1) * cell, 0), min((row + 2) * cell, bins.shape[1])):
        vertical = 1 - abs((y + 0.5) / cell - 0.5 - row) if soft else y // cell == row
        if vertical <= 1e-6:
            continue
        for plane in range(bins.shape[0]):
            row_bins, row_sizes = &bins[plane, y, 0], &sizes[plane, y, 0]
            # One pixel of each cell at a time: the weights stay put, and no sum waits for the last.
            for phase in range(cell):
                position = (phase + 0.5) / cell - 0.5 if soft else 0
                target = histograms - cell_stride * (position < 0)
                far = vertical * (position + (position < 0))
                near = vertical - far
                x = phase
                while x < width:
                    vote, size = target + row_bins[x] * bin_stride, row_sizes[x]
                    vote[0] += near * size
                    vote[cell_stride] += far * size
                    target += cell_stride
                    x += cell


cdef int require_votes(
    const int32_t[:, :, ::1] bins, const float[:, :, ::1] sizes, isize cell, float[:, :, :] out
) except -1:
    require(out.strides[2] == sizeof(float) or out.shape[2] == 1)
    require(cell > 0 and bins.shape[0] == sizes.shape[0] and bins.shape[1] == sizes.shape[1])
    require(bins.shape[2] == sizes.shape[2] and out.shape[1] == bins.shape[2] // cell > 0)
    return require(out.shape[0] == bins.shape[1] // cell > 0)


cdef inline void normalise_codes(
    const float *waves, isize n_atoms, bint signed_codes, float power, float *out
) noexcept nogil:
    """Half-wave sums to one HSC cell. Vectors overhang both arrays by up to LANES floats."""
    cdef isize j, n = 3 * n_atoms if signed_codes else n_atoms
    cdef vf value, scale, energy = vf_set(0)
    for j from 0 <= j < n_atoms by LANES:
        vf_store(out + j, vf_add(vf_load(waves + j), vf_load(waves + n_atoms + j)))
    if signed_codes:
        copy_floats(out + n_atoms, waves, 2 * n_atoms)
    vf_store(out + n, vf_set(0))
    for j from 0 <= j < n by LANES:
        value = vf_load(out + j)
        energy = vf_fma(value, value, energy)
    # Pixels are 0..255 here, and the floor of 1e-3 is meant for 0..1.
    scale = vf_set(1 / max(cmath.sqrtf(vf_sum(energy)), <float>0.255))
    for j from 0 <= j < n by LANES:
        value = vf_mul(vf_load(out + j), scale)
        vf_store(out + j, vf_sqrt(vf_sqrt(value)) if power == 0.25 else value)
    if power != 0.25 and power != 1:
        for j in range(n):
            if out[j] > 0:
                out[j] = cmath.powf(out[j], power)


def hsc_cells(
    const int32_t[:, :, ::1] bins, const float[:, :, ::1] sizes, isize n_atoms, isize cell,
    bint soft, bint signed_codes, float power, const float[:, ::1] basis,
    const float[::1] basis_steps, float[:, :, :] out,
):
    cdef isize columns = out.shape[1], n_out = out.shape[2], y, x
    cdef isize n = 3 * n_atoms if signed_codes else n_atoms, stride = round_up(n + LANES, WIDEST)
    cdef bint project = basis is not None, in_bytes = basis_steps is not None
    cdef isize depth = round_up(n, 4) // 4 if in_bytes else n
    require_votes(bins, sizes, cell, out)
    require(basis.shape[0] == depth and basis.shape[1] >= round_up(n_out, WIDEST) if project
            else n_out == n)
    require(not in_bytes or project and basis_steps.shape[0] >= n_out)
    cdef isize waves_size = (columns + 3) * 2 * n_atoms, out_stride = round_up(n_out, WIDEST)
    cdef float[::1] waves = scratch(waves_size), cells = scratch(PANEL_ROWS * stride)
    cdef float[::1] projected = scratch(PANEL_ROWS * out_stride)
    cdef float[::1] words = scratch(PANEL_ROWS * stride // 4)
    cdef isize i, j, run
    cdef float *target
    with nogil:
        for y in range(out.shape[0]):
            clear_floats(&waves[0], waves_size)
            pool_row(bins, sizes, cell, soft, y, &waves[2 * n_atoms], 2 * n_atoms, 1)
            for x from 0 <= x < columns by PANEL_ROWS:
                run = min(PANEL_ROWS, columns - x)
                for i in range(run):
                    normalise_codes(
                        &waves[(x + i + 1) * 2 * n_atoms], n_atoms, signed_codes, power,
                        &cells[i * stride],
                    )
                if in_bytes:
                    round_to_bytes(&cells[0], run * stride, BYTE_TOP, 0, <byte *>&words[0])
                    multiply(
                        &words[0], stride // 4, &basis[0, 0], basis.shape[1], &projected[0],
                        out_stride, run, depth, n_out, True,
                    )
                    for i in range(run):
                        target = &projected[i * out_stride]
                        for j in range(n_out):
                            target[j] *= basis_steps[j] * <float>(1.0 / BYTE_TOP)
                elif project:
                    multiply(
                        &cells[0], stride, &basis[0, 0], basis.shape[1], &projected[0], out_stride,
                        run, n, n_out,
                    )
                for i in range(run):
                    copy_floats(
                        &out[y, x + i, 0],
                        &projected[i * out_stride] if project else &cells[i * stride], n_out,
                    )
