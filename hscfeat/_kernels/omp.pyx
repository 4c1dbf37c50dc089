"""Batch orthogonal matching pursuit (Rubinstein, Zibulevsky and Elad, 2008).

With c the correlations of all atoms with the residual and G the Gram matrix, step k takes
j = argmax |c| and extends the Cholesky factor of the chosen atoms by a column, kept for all atoms:

    u_k = (G[j] - sum_{i<k} u_i[j] u_i) / sqrt(1 - sum_{i<k} u_i[j]^2),   z_k = c[j] / u_k[j]

Then c -= z_k u_k. The coefficients follow from z by back substitution.
"""

cdef enum:
    SIGNAL_BLOCK = 12  # signals pursued side by side, to hide each other's latency
    PIXEL_VECTORS = 3
    ATOM_BLOCK = 4


cdef inline isize largest_magnitude(const float *values, isize n) noexcept nogil:
    """The first index of the largest magnitude. n is a whole number of vectors."""
    cdef vf best = vf_set(0), negated = vf_set(0), size
    cdef vf at = vf_sub(vf_set(0), vf_lane_numbers())
    cdef isize j
    for j from 0 <= j < n by LANES:
        size = vf_abs(vf_load(values + j))
        negated = vf_if_greater(size, best, at, negated)
        best = vf_max(size, best)
        at = vf_sub(at, vf_set(LANES))
    return <isize>-vf_largest(vf_if_greater(vf_set(vf_largest(best)), best, vf_set(-n), negated))


cdef isize pursuit_scratch(isize width, isize sparsity) noexcept nogil:
    return SIGNAL_BLOCK * width * sparsity


cdef void pursue(
    const float *signals, isize n_signals, const float[:, ::1] atoms, const float[:, ::1] gram,
    isize n_atoms, isize sparsity, float *work, int32_t *chosen, float *coefficients,
) noexcept nogil:
    """Code up to SIGNAL_BLOCK signals. Steps that are not needed give atom 0 a zero."""
    cdef isize depth = atoms.shape[0], width = atoms.shape[1], n = round_up(n_atoms, LANES)
    cdef isize s, k, i, j, x, stride = width * sparsity
    cdef isize taken[SIGNAL_BLOCK]
    cdef float negligible[SIGNAL_BLOCK]
    cdef float *c
    cdef float *u
    cdef float *z
    cdef float pivot, inverse
    cdef vf column

    multiply(signals, depth, &atoms[0, 0], width, work, stride, n_signals, depth, n_atoms)
    for s in range(n_signals):
        taken[s] = 0
    for k in range(sparsity):
        for s in range(n_signals):
            chosen[s * sparsity + k] = largest_magnitude(work + s * stride, n)
        for s in range(n_signals):
            c, z = work + s * stride, coefficients + s * sparsity
            u, j = c + width, min(chosen[s * sparsity + k], n_atoms - 1)
            if k == 0:
                negligible[s] = 1e-6 * cmath.fabsf(c[j])
            pivot = 1
            for i in range(taken[s]):
                pivot -= u[i * width + j] * u[i * width + j]
            if taken[s] < k or not (cmath.fabsf(c[j]) > negligible[s] and pivot > 1e-6):
                chosen[s * sparsity + k], z[k] = 0, 0
                continue
            taken[s] += 1
            if k == sparsity - 1:
                z[k] = c[j] / pivot
                continue
            inverse = 1 / cmath.sqrtf(pivot)
            z[k] = c[j] * inverse
            for x from 0 <= x < n by LANES:
                column = vf_load(&gram[j, x])
                for i in range(k):
                    column = vf_fma(vf_set(-u[i * width + j]), vf_load(u + i * width + x), column)
                column = vf_mul(column, vf_set(inverse))
                vf_store(u + k * width + x, column)
                vf_store(c + x, vf_fma(vf_set(-z[k]), column, vf_load(c + x)))
    for k in range(sparsity - 2, -1, -1):
        for s in range(n_signals):
            if k < taken[s]:
                u, z = work + s * stride + (k + 1) * width, coefficients + s * sparsity
                for i in range(k + 1, taken[s]):
                    z[k] -= u[chosen[s * sparsity + i]] * z[i]
                z[k] /= u[chosen[s * sparsity + k]]


cdef int require_dictionary(
    const float[:, ::1] atoms, const float[:, ::1] gram, isize n_atoms, isize sparsity
) except -1:
    require(n_atoms > 0 and sparsity > 0 and atoms.shape[1] == round_up(n_atoms, WIDEST))
    return require(sparsity == 1 or gram.shape[0] == n_atoms and gram.shape[1] == atoms.shape[1])


def omp(
    const float[:, ::1] signals, const float[:, ::1] atoms, const float[:, ::1] gram,
    isize n_atoms, int32_t[:, ::1] chosen, float[:, ::1] coefficients,
):
    cdef isize first, n = signals.shape[0], sparsity = chosen.shape[1]
    require_dictionary(atoms, gram, n_atoms, sparsity)
    require(signals.shape[1] == atoms.shape[0] and chosen.shape[0] == coefficients.shape[0] == n)
    require(coefficients.shape[1] == sparsity)
    cdef float[::1] work = scratch(pursuit_scratch(atoms.shape[1], sparsity))
    with nogil:
        for first from 0 <= first < n by SIGNAL_BLOCK:
            pursue(
                &signals[first, 0], min(SIGNAL_BLOCK, n - first), atoms, gram, n_atoms, sparsity,
                &work[0], &chosen[first, 0], &coefficients[first, 0],
            )


cdef inline void best_atoms(
    const float *patches, isize n_taps, const float *blocks, isize n_atoms,
    int32_t *bins, float *sizes,
) noexcept nogil:
    """Pursuit with one non-zero, for PIXEL_VECTORS vectors of pixels held in registers."""
    cdef vf total[ATOM_BLOCK][PIXEL_VECTORS]
    cdef vf pixels[PIXEL_VECTORS]
    cdef vf best[PIXEL_VECTORS]
    cdef vf atom[PIXEL_VECTORS]
    cdef vf weight, size, held
    cdef isize first, t
    cdef int a, v
    for v in range(PIXEL_VECTORS):
        best[v] = atom[v] = vf_set(0)
    for first from 0 <= first < n_atoms by ATOM_BLOCK:
        for a in range(ATOM_BLOCK):
            for v in range(PIXEL_VECTORS):
                total[a][v] = vf_set(0)
        for t in range(n_taps):
            for v in range(PIXEL_VECTORS):
                pixels[v] = vf_load(patches + (t * PIXEL_VECTORS + v) * LANES)
            for a in range(ATOM_BLOCK):
                weight = vf_set(blocks[first * n_taps + t * ATOM_BLOCK + a])
                for v in range(PIXEL_VECTORS):
                    total[a][v] = vf_fma(weight, pixels[v], total[a][v])
        for v in range(PIXEL_VECTORS):
            for a in range(ATOM_BLOCK):
                size, held = vf_abs(total[a][v]), vf_abs(best[v])
                atom[v] = vf_if_greater(size, held, vf_set(first + a), atom[v])
                best[v] = vf_if_greater(size, held, total[a][v], best[v])
    for v in range(PIXEL_VECTORS):
        vf_store(sizes + v * LANES, vf_abs(best[v]))
        vf_store_int(
            bins + v * LANES,
            vf_if_greater(vf_set(0), best[v], vf_add(atom[v], vf_set(n_atoms)), atom[v]),
        )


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
    cdef isize stride = round_up(width, run) + side, middle = n_taps // 2, y, x, t, a, tap, v, n
    cdef float[::1] band = scratch(side * stride), patches = scratch(n_taps * run)
    cdef float[::1] blocks = scratch(n_taps * atoms.shape[1])
    cdef isize[::1] offsets = np.empty(n_taps + 1, np.intp)
    cdef int32_t run_bins[PIXEL_VECTORS * WIDEST]
    cdef float run_sizes[PIXEL_VECTORS * WIDEST]
    cdef const float *corner
    cdef vf centre
    with nogil:
        for t in range(n_taps):
            tap = t + (t >= middle)
            offsets[t] = tap // side * stride + tap % side
            for a in range(n_atoms):
                blocks[(a - a % ATOM_BLOCK) * n_taps + t * ATOM_BLOCK + a % ATOM_BLOCK] = (
                    atoms[tap, a]
                )
        for y in range(grey.shape[0]):
            load_band(grey, y, side, &band[0], stride)
            for x from 0 <= x < width by PIXEL_VECTORS * LANES:
                for v in range(PIXEL_VECTORS):
                    corner = &band[x + v * LANES]
                    centre = vf_load(corner + side // 2 * (stride + 1))
                    for t in range(n_taps):
                        vf_store(
                            &patches[t * run + v * LANES],
                            vf_sub(vf_load(corner + offsets[t]), centre),
                        )
                best_atoms(&patches[0], n_taps, &blocks[0], n_atoms, run_bins, run_sizes)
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
