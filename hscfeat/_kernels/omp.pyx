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


cdef inline bint all_finite(const float *values, isize n) noexcept nogil:
    cdef vf zeros = vf_set(0), more = vf_set(0)  # times zero, only NaN and infinity are not zero
    cdef isize j, whole = n - n % (2 * LANES)
    cdef float rest = 0
    for j from 0 <= j < whole by 2 * LANES:
        zeros = vf_fma(vf_load(values + j), vf_set(0), zeros)
        more = vf_fma(vf_load(values + j + LANES), vf_set(0), more)
    for j in range(whole, n):
        rest += values[j] * 0
    return vf_sum(vf_add(zeros, more)) + rest == 0


cdef inline void best_atoms(
    const float *patches, isize n_taps, const float *blocks, isize n_atoms, vf *atom, vf *best
) noexcept nogil:
    """Pursuit with one non-zero, for PIXEL_VECTORS vectors of pixels held in registers."""
    cdef vf total[ATOM_BLOCK][PIXEL_VECTORS]
    cdef vf pixels[PIXEL_VECTORS]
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


cdef inline void pursue_once(
    const float *signals, isize n_signals, isize depth, const float *blocks, isize n_atoms,
    float *columns, int32_t *chosen, float *coefficients,
) noexcept nogil:
    """Signals side by side in the lanes need no search across a vector."""
    cdef vf atom[PIXEL_VECTORS]
    cdef vf best[PIXEL_VECTORS]
    cdef int32_t numbers[PIXEL_VECTORS * WIDEST]
    cdef isize s, t
    for s in range(n_signals):
        for t in range(depth):
            columns[t * PIXEL_VECTORS * LANES + s] = signals[s * depth + t]
    best_atoms(columns, depth, blocks, n_atoms, atom, best)
    for s in range(PIXEL_VECTORS):
        vf_store_int(numbers + s * LANES, atom[s])
    memcpy(chosen, numbers, n_signals * sizeof(int32_t))
    memcpy(coefficients, best, n_signals * sizeof(float))


cdef float[::1] atom_blocks(const float[:, ::1] atoms, isize n_atoms, isize n_taps):
    """ATOM_BLOCK atoms at a time, tap by tap. With one tap too few, the centre is left out."""
    cdef float[::1] blocks = scratch(n_taps * atoms.shape[1])
    cdef isize t, a
    for t in range(n_taps):
        for a in range(n_atoms):
            blocks[(a - a % ATOM_BLOCK) * n_taps + t * ATOM_BLOCK + a % ATOM_BLOCK] = (
                atoms[t + (n_taps < atoms.shape[0] and 2 * t >= n_taps), a]
            )
    return blocks


def omp(
    const float[:, ::1] signals, const float[:, ::1] atoms, const float[:, ::1] gram,
    isize n_atoms, int32_t[:, ::1] chosen, float[:, ::1] coefficients,
):
    cdef isize first, n = signals.shape[0], sparsity = chosen.shape[1]
    require_dictionary(atoms, gram, n_atoms, sparsity)
    require(signals.shape[1] == atoms.shape[0] and chosen.shape[0] == coefficients.shape[0] == n)
    require(coefficients.shape[1] == sparsity)
    cdef isize depth = atoms.shape[0], count
    cdef isize block = PIXEL_VECTORS * LANES if sparsity == 1 else SIGNAL_BLOCK
    cdef float[::1] work = scratch(max(pursuit_scratch(atoms.shape[1], sparsity), block * depth))
    cdef float[::1] blocks = atom_blocks(atoms, n_atoms, depth) if sparsity == 1 else work
    cdef bint finite = True
    with nogil:
        first = 0
        while first < n and finite:
            count = min(block, n - first)
            finite = all_finite(&signals[first, 0], count * depth)
            if sparsity == 1:
                pursue_once(
                    &signals[first, 0], count, depth, &blocks[0], n_atoms,
                    &work[0], &chosen[first, 0], &coefficients[first, 0],
                )
            else:
                pursue(
                    &signals[first, 0], count, atoms, gram, n_atoms, sparsity,
                    &work[0], &chosen[first, 0], &coefficients[first, 0],
                )
            first += count
    return finite
