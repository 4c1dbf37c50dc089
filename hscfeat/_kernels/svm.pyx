"""Dual coordinate ascent for a linear SVM with shared slacks and lower bounds on some weights.

    min 1/2 |w|^2 + sum_g C_g max(0, max_{i in g} 1 - w . x_i),   w >= floor

Each x_i carries its label's sign. It is a row of bytes times a scale, then a short exact tail.
The dual variables obey alpha >= 0 and sum_{i in g} alpha_i <= C_g, and w = max(floor, sum alpha x).
"""


def quantize(const float[:, ::1] values, int8_t[:, ::1] rows, float[::1] scales, float[::1] norms):
    cdef isize i, j, n = values.shape[1]
    require(rows.shape[1] == n and n % WIDEST == 0)
    require(rows.shape[0] == scales.shape[0] == norms.shape[0] == values.shape[0])
    cdef vf largest, energy, value
    cdef float inverse
    cdef const float *source
    cdef int8_t *target
    with nogil:
        for i in range(values.shape[0]):
            source, target = &values[i, 0], &rows[i, 0]
            largest, energy = vf_set(1e-20), vf_set(0)
            for j from 0 <= j < n by LANES:
                largest = vf_max(vf_abs(vf_load(source + j)), largest)
            scales[i] = vf_largest(largest) / 127
            inverse = 1 / scales[i]
            for j in range(n):
                # The offset makes the cast, which rounds toward zero, round to nearest.
                target[j] = <int32_t>(source[j] * inverse + <float>128.5) - 128
            for j from 0 <= j < n by LANES:
                value = vf_load_bytes(target + j)
                energy = vf_fma(value, value, energy)
            norms[i] = vf_sum(energy) * scales[i] * scales[i]


cdef struct Problem:
    const int8_t *rows
    const float *scales
    const float *tails
    const double *floors
    float *weights
    double *tail_sums
    isize n, n_tail


cdef double margin_of(Problem *p, isize i) noexcept nogil:
    cdef const int8_t *row = p.rows + i * p.n
    cdef vf totals[4]
    cdef isize j, v
    for v in range(4):
        totals[v] = vf_set(0)
    for j from 0 <= j < p.n by 4 * LANES:
        for v in range(4):
            totals[v] = vf_fma(
                vf_load_bytes(row + j + v * LANES), vf_load(p.weights + j + v * LANES), totals[v]
            )
    cdef double margin = p.scales[i] * vf_sum(
        vf_add(vf_add(totals[0], totals[1]), vf_add(totals[2], totals[3]))
    )
    for j in range(p.n_tail):
        margin += p.tails[i * p.n_tail + j] * max(p.tail_sums[j], p.floors[j])
    return margin


cdef void add_example(Problem *p, isize i, double step) noexcept nogil:
    cdef const int8_t *row = p.rows + i * p.n
    cdef float *weights = p.weights
    cdef vf factor = vf_set(step * p.scales[i])
    cdef isize j
    for j from 0 <= j < p.n by LANES:
        vf_store(weights + j, vf_fma(factor, vf_load_bytes(row + j), vf_load(weights + j)))
    for j in range(p.n_tail):
        p.tail_sums[j] += step * p.tails[i * p.n_tail + j]


cdef double squared_distance(Problem *p, isize a, isize b) noexcept nogil:
    cdef vf difference, total = vf_set(0)
    cdef isize j
    for j from 0 <= j < p.n by LANES:
        difference = vf_sub(
            vf_mul(vf_set(p.scales[a]), vf_load_bytes(p.rows + a * p.n + j)),
            vf_mul(vf_set(p.scales[b]), vf_load_bytes(p.rows + b * p.n + j)),
        )
        total = vf_fma(difference, difference, total)
    cdef double distance = vf_sum(total)
    for j in range(p.n_tail):
        distance += (p.tails[a * p.n_tail + j] - p.tails[b * p.n_tail + j]) ** 2
    return distance


def svm_sweep(
    const int8_t[:, ::1] rows, const float[::1] scales, const float[:, ::1] tails,
    const float[::1] norms, const double[::1] costs, const isize[::1] siblings,
    const isize[::1] order, const double[::1] floors, bint update,
    double[::1] alphas, float[::1] weights, double[::1] tail_sums, double[::1] margins,
):
    require(rows.shape[1] == weights.shape[0] and rows.shape[1] % (4 * WIDEST) == 0)
    require(tails.shape[1] == floors.shape[0] == tail_sums.shape[0] > 0)
    cdef Problem p = Problem(
        &rows[0, 0], &scales[0], &tails[0, 0], &floors[0], &weights[0], &tail_sums[0],
        rows.shape[1], tails.shape[1],
    )
    cdef isize k, i, j, donor
    cdef double room, wanted, step
    with nogil:
        for k in range(order.shape[0]):
            i = order[k]
            margins[i] = margin_of(&p, i)
            if not update:
                continue
            room, donor, j = costs[i] - alphas[i], -1, siblings[i]
            while j != i:
                room -= alphas[j]
                if alphas[j] > 0 and (donor < 0 or margins[j] > margins[donor]):
                    donor = j
                j = siblings[j]
            wanted = (1 - margins[i]) / max(norms[i], 1e-12)
            step = max(min(wanted, room), -alphas[i])
            if wanted > 0 and donor >= 0 and room <= 1e-9 * costs[i]:
                # The slack is spent, so this example can only gain what a sibling gives up.
                margins[donor] = margin_of(&p, donor)
                step = (margins[donor] - margins[i]) / max(squared_distance(&p, i, donor), 1e-12)
                step = max(min(step, alphas[donor]), -alphas[i])
                alphas[donor] -= step
                add_example(&p, donor, -step)
            if step != 0:
                alphas[i] += step
                add_example(&p, i, step)
