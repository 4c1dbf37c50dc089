"""The atom updates of K-SVD.

Atom j and its coefficients become the best rank-one fit to what its users leave unexplained without
it. That singular vector is near the old atom, so two steps of the power method find it.
"""


cdef inline float dot(const float *a, const float *b, isize n) noexcept nogil:
    cdef vf total = vf_set(0)
    cdef isize j
    for j from 0 <= j < n by LANES:
        total = vf_fma(vf_load(a + j), vf_load(b + j), total)
    return vf_sum(total)


cdef inline void add_scaled(float *to, float factor, const float *row, isize n) noexcept nogil:
    cdef isize j
    for j from 0 <= j < n by LANES:
        vf_store(to + j, vf_fma(vf_set(factor), vf_load(row + j), vf_load(to + j)))


cdef double refit_atom(
    float *atom, float *residuals, isize n, const isize *uses, isize n_uses, isize sparsity,
    const float *coefficients, float *pull,
) noexcept nogil:
    """Returns the energy that the atom then explains."""
    cdef isize step, u
    cdef float *row
    cdef float value
    cdef double explained = 0
    for step in range(2):
        clear_floats(pull, n)
        for u in range(n_uses):
            row = residuals + uses[u] // sparsity * n
            if step == 0:
                add_scaled(row, coefficients[uses[u]], atom, n)
            add_scaled(pull, dot(row, atom, n), row, n)
        value = cmath.sqrtf(dot(pull, pull, n))
        if value > 1e-15:
            clear_floats(atom, n)
            add_scaled(atom, 1 / value, pull, n)
    for u in range(n_uses):
        row = residuals + uses[u] // sparsity * n
        value = dot(row, atom, n)
        add_scaled(row, -value, atom, n)
        explained += value * value
    return explained


def update_atoms(
    const float[:, ::1] signals, const int32_t[:, ::1] chosen, const float[:, ::1] coefficients,
    float[:, ::1] atoms, double[::1] explained, float[::1] misfits,
):
    cdef isize n_signals = signals.shape[0], sparsity = chosen.shape[1], i, k, j
    cdef isize n = round_up(signals.shape[1], LANES), n_atoms = atoms.shape[0]
    require(chosen.shape[0] == coefficients.shape[0] == misfits.shape[0] == n_signals > 0)
    require(coefficients.shape[1] == sparsity and explained.shape[0] == n_atoms)
    require(atoms.shape[1] >= n)
    cdef float[::1] residuals = scratch(n_signals * n), pull = scratch(n)
    cdef isize[::1] ends = np.zeros(n_atoms + 2, np.intp)
    cdef isize[::1] uses = np.empty(n_signals * sparsity + 1, np.intp)
    with nogil:
        for i in range(n_signals):
            copy_floats(&residuals[i * n], &signals[i, 0], signals.shape[1])
            for k in range(sparsity):
                add_scaled(&residuals[i * n], -coefficients[i, k], &atoms[chosen[i, k], 0], n)
                ends[chosen[i, k] + 2] += coefficients[i, k] != 0
        for j in range(n_atoms):
            ends[j + 2] += ends[j + 1]
        for i in range(n_signals):
            for k in range(sparsity):
                if coefficients[i, k] != 0:
                    uses[ends[chosen[i, k] + 1]] = i * sparsity + k
                    ends[chosen[i, k] + 1] += 1
        for j in range(n_atoms):
            explained[j] = refit_atom(
                &atoms[j, 0], &residuals[0], n, &uses[ends[j]], ends[j + 1] - ends[j], sparsity,
                &coefficients[0, 0], &pull[0],
            )
        for i in range(n_signals):
            misfits[i] = dot(&residuals[i * n], &residuals[i * n], n)
