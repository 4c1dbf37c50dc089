"""The generalised distance transform, for a stack of score maps with the filter axis last.

    out[y, x] = max over dy, dx of  scores[y + dy, x + dx] - (a dx^2 + b dx + c dy^2 + d dy)

Roots lie at every other position, so each filter is transformed only where its anchor can fall.
The maximum is separable. Within a short reach it is taken outright, a vector of filters at a time.
Beyond that, the upper envelope of parabolas (Felzenszwalb and Huttenlocher) takes linear time.
"""

cdef enum:
    SHORT_REACH = 48


cdef inline isize useful_reach(double square, double linear, double spread) noexcept nogil:
    """No longer move can pay for itself on a map whose scores differ by at most `spread`."""
    cdef double reach = (abs(linear) + cmath.sqrt(linear ** 2 + 4 * square * spread)) / (2 * square)
    return <isize>reach if 0 <= reach < 1e9 else 1000000000


cdef inline void best_within(
    const float *source, isize step, isize first, isize last, const float *costs,
    float *out, isize n_vectors, isize spacing,
) noexcept nogil:
    """For vectors `spacing` apart, the best source[move * step] - costs[move], first to last."""
    cdef vf best[4]
    cdef vf cost
    cdef isize move, v, i
    cdef isize at[4]
    for v from 0 <= v < n_vectors by 4:
        for i in range(4):
            at[i], best[i] = min(v + i, n_vectors - 1) * LANES, vf_set(-cmath.INFINITY)
        for move in range(first, last + 1):
            cost = vf_load(costs + move * LANES)
            for i in range(4):
                best[i] = vf_max(
                    vf_sub(vf_load(source + move * step + spacing * at[i]), cost), best[i]
                )
        for i in range(4):
            vf_store(out + at[i], best[i])


cdef inline void tabulate_costs(
    const float *square, const float *linear, const float *parity, isize reach, float *centre
) noexcept nogil:
    """By the move from the even position, which an odd anchor has already made one step of."""
    cdef isize move
    cdef vf own
    for move in range(-reach, reach + 2):
        own = vf_sub(vf_set(move), vf_load(parity))
        vf_store(centre + move * LANES, vf_if_greater(
            vf_abs(own), vf_set(reach), vf_set(cmath.INFINITY),
            vf_mul(own, vf_fma(own, vf_load(square), vf_load(linear))),
        ))


cdef void transform_outright(
    const float[:, :, ::1] scores, const float[:, ::1] springs, isize f, isize reach_x,
    isize reach_y, float *line, float *ring, float *costs, float[:, :, ::1] out,
) noexcept nogil:
    """One vector of filters. Rows are done across into a ring, stored twice so as never to wrap."""
    cdef isize height = scores.shape[0], width = scores.shape[1], n = out.shape[1], row = n * LANES
    cdef isize span = 2 * reach_y + 2, y, x, done = 0, first, last
    cdef float *costs_x = costs + reach_x * LANES
    cdef float *costs_y = costs + (2 * reach_x + 2 + reach_y) * LANES
    cdef float *centre = line + reach_x * LANES
    cdef float *across
    tabulate_costs(&springs[0, f], &springs[1, f], &springs[4, f], reach_x, costs_x)
    tabulate_costs(&springs[2, f], &springs[3, f], &springs[5, f], reach_y, costs_y)
    for x in range((width + 2 * reach_x + 1) * LANES):
        line[x] = -cmath.INFINITY
    for y from 0 <= y < height by 2:
        first, last = max(y - reach_y, 0), min(y + reach_y + 1, height - 1)
        while done <= last:
            for x in range(width):
                vf_store(centre + x * LANES, vf_load(&scores[done, x, f]))
            across = ring + done % span * row
            best_within(centre, LANES, -reach_x, reach_x + 1, costs_x, across, n, 2)
            copy_floats(across + span * row, across, row)
            done += 1
        across = ring + (first % span + y - first) * row
        best_within(across, row, first - y, last - y, costs_y, centre, n, 1)
        for x in range(n):
            vf_store(&out[y // 2, x, f], vf_load(centre + x * LANES))


cdef void upper_envelope(
    const float *source, isize step, isize n, float *out, isize out_step,
    double square, double linear, bint odd, double *work,
) noexcept nogil:
    """One line. Parabola k of the envelope rules from starts[k] on."""
    cdef double *peaks = work
    cdef double *heights = work + n
    cdef double *starts = work + 2 * n
    cdef double height, start = 0
    cdef isize q, k = -1, count
    for q in range(n):
        height = source[q * step] - (square * q + linear) * q
        while k >= 0:
            start = (heights[k] - height) / (2 * square * (q - peaks[k]))
            if start > starts[k]:
                break
            k -= 1
        k += 1
        peaks[k], heights[k], starts[k] = q, height, start if k else -cmath.INFINITY
    count, k = k + 1, 0
    for q from odd <= q < n + odd by 2:
        while k + 1 < count and starts[k + 1] < q:
            k += 1
        out[q // 2 * out_step] = heights[k] + (square * (2 * peaks[k] - q) + linear) * q


cdef inline float spread_of(const float[:, :, ::1] scores, isize f) noexcept nogil:
    """The widest range of scores in one vector of filters."""
    cdef vf low = vf_load(&scores[0, 0, f]), high = low, value
    cdef const float *source = &scores[0, 0, f]
    cdef isize i
    for i in range(scores.shape[0] * scores.shape[1]):
        value = vf_load(source + i * scores.shape[2])
        low, high = vf_min(low, value), vf_max(high, value)
    return vf_largest(vf_sub(high, low))


def distance_transform(
    const float[:, :, ::1] scores, const float[:, ::1] springs, isize n_filters, isize bound,
    float[:, :, ::1] out,
):
    cdef isize height = scores.shape[0], width = scores.shape[1], stride = scores.shape[2]
    cdef isize columns = whole_steps(width, 2)
    require(out.shape[0] == whole_steps(height, 2) > 0 and out.shape[1] == columns > 0)
    require(out.shape[2] == springs.shape[1] == stride == round_up(n_filters, WIDEST))
    require(springs.shape[0] == 6 and bound <= SHORT_REACH)
    cdef isize longest = SHORT_REACH if bound < 0 else bound, f, j, i, reach_x, reach_y
    cdef float[::1] line = scratch((width + 2 * longest + 1) * LANES, False)
    cdef float[::1] ring = scratch((4 * longest + 4) * columns * LANES, False)
    cdef float[::1] costs = scratch((4 * longest + 4) * LANES, False)
    cdef float[::1] across = scratch(height * columns * (bound < 0), False)
    cdef double[::1] work = np.empty(3 * max(height, width))
    cdef float spread
    with nogil:
        for f from 0 <= f < n_filters by LANES:
            reach_x = reach_y = max(bound, 0)
            if bound < 0:
                spread = spread_of(scores, f)
                for j in range(f, min(f + LANES, n_filters)):
                    reach_x = max(reach_x, useful_reach(springs[0, j], springs[1, j], spread))
                    reach_y = max(reach_y, useful_reach(springs[2, j], springs[3, j], spread))
            if max(reach_x, reach_y) <= SHORT_REACH:
                transform_outright(
                    scores, springs, f, reach_x, reach_y, &line[0], &ring[0], &costs[0], out
                )
                continue
            for j in range(f, min(f + LANES, n_filters)):
                for i in range(height):
                    upper_envelope(
                        &scores[i, 0, j], stride, width, &across[i * columns], 1,
                        springs[0, j], springs[1, j], springs[4, j] != 0, &work[0],
                    )
                for i in range(columns):
                    upper_envelope(
                        &across[i], columns, height, &out[0, i, j], columns * stride,
                        springs[2, j], springs[3, j], springs[5, j] != 0, &work[0],
                    )


def add_parts(
    const float[:, :, ::1] transformed, const int32_t[:, ::1] anchors, isize first_filter,
    float[:, ::1] scores,
):
    cdef isize p, y, x, step = transformed.shape[2]
    require(anchors.shape[1] == 2 and 0 <= first_filter <= transformed.shape[2] - anchors.shape[0])
    for p in range(anchors.shape[0]):
        require(0 <= anchors[p, 0] < 2 * (transformed.shape[0] - scores.shape[0] + 1))
        require(0 <= anchors[p, 1] < 2 * (transformed.shape[1] - scores.shape[1] + 1))
    cdef const float *source
    with nogil:
        for y in range(scores.shape[0]):
            for p in range(anchors.shape[0]):
                source = &transformed[y + anchors[p, 0] // 2, anchors[p, 1] // 2, first_filter + p]
                for x in range(scores.shape[1]):
                    scores[y, x] += source[x * step]


def place_parts(
    const float[:, :, ::1] scores, const float[:, :, ::1] transformed, const float[:, ::1] springs,
    isize first_filter, isize bound, int32_t[:, :, ::1] places,
):
    cdef isize height = scores.shape[0], width = scores.shape[1], stride = scores.shape[2]
    require(2 * transformed.shape[0] >= height > 0 and 2 * transformed.shape[1] >= width > 0)
    require(transformed.shape[2] == springs.shape[1] == stride and springs.shape[0] == 6)
    require(places.shape[2] == 2 and 0 <= first_filter <= stride - places.shape[1])
    cdef isize limit = max(height, width) if bound < 0 else bound
    cdef isize i, p, f, y, x, ring, dy, dx, step
    cdef float best, value, enough
    with nogil:
        for i in range(places.shape[0]):
            for p in range(places.shape[1]):
                f = first_filter + p
                y, x = clamp(places[i, p, 0], 0, height - 1), clamp(places[i, p, 1], 0, width - 1)
                # The best value is known, so rings around the anchor are searched until it is met.
                best, enough = -cmath.INFINITY, transformed[y // 2, x // 2, f]
                enough -= 1e-6 * (1 + abs(enough))
                for ring in range(limit + 1):
                    for dy in range(max(-ring, -y), min(ring, height - 1 - y) + 1):
                        step = 1 if dy in (-ring, ring) else 2 * ring
                        for dx from -ring <= dx <= ring by step:
                            if not 0 <= x + dx < width:
                                continue
                            value = (
                                scores[y + dy, x + dx, f]
                                - dx * (dx * springs[0, f] + springs[1, f])
                                - dy * (dy * springs[2, f] + springs[3, f])
                            )
                            if value > best:
                                best, places[i, p, 0], places[i, p, 1] = value, y + dy, x + dx
                    if best >= enough:
                        break
