"""Shift-invariant non-negative coding: the linear steps, and the paper's multiplicative rule.

Maps are (channels, rows, columns) with a zero border of side - 1, so that each pattern placed at
H[j, y, x] covers [y, y + side) x [x, x + side) of it. Pattern rows are padded to whole vectors.
Activations are listed by their place (j, y, x); most are zero, and cost nothing.
"""


cdef class PatternRows:
    """The rows of each pattern that count: in a pattern of flow, most rows are zero."""

    cdef const float *weights
    cdef isize[:, ::1] in_pattern, in_map
    cdef isize[::1] counts
    cdef isize width, map_stride

    def __init__(self, const float[:, :, :, ::1] patterns, const float[:, :, ::1] padded):
        cdef isize n = patterns.shape[0], channels = patterns.shape[1], side = patterns.shape[2]
        require(padded.shape[0] == channels and patterns.shape[3] == round_up(side, WIDEST))
        self.weights, self.width, self.map_stride = &patterns[0, 0, 0, 0], side, padded.shape[2]
        self.in_pattern, self.in_map = np.empty((2, n, channels * side), np.intp)
        self.counts = np.zeros(n, np.intp)
        cdef isize j, c, dy, dx, k
        for j in range(n):
            for c in range(channels):
                for dy in range(side):
                    for dx in range(side):
                        if patterns[j, c, dy, dx] != 0:
                            k = self.counts[j]
                            self.in_pattern[j, k] = &patterns[j, c, dy, 0] - self.weights
                            self.in_map[j, k] = (c * padded.shape[1] + dy) * padded.shape[2]
                            self.counts[j] += 1
                            break


cdef int require_places(
    const int32_t[:, ::1] places, isize n_values, const float[:, :, :, ::1] patterns,
    const float[:, :, ::1] padded,
) except -1:
    cdef isize i
    require(places.shape[0] == n_values and places.shape[1] == 3)
    for i in range(n_values):
        require(
            0 <= places[i, 0] < patterns.shape[0]
            and 0 <= places[i, 1] <= padded.shape[1] - patterns.shape[2]
            and 0 <= places[i, 2] <= padded.shape[2] - patterns.shape[3]
        )
    return 0


cdef inline void stamp(
    PatternRows rows, const int32_t *place, float value, float *padded
) noexcept nogil:
    cdef const isize *in_pattern = &rows.in_pattern[place[0], 0]
    cdef const isize *in_map = &rows.in_map[place[0], 0]
    cdef const float *weights = rows.weights
    cdef const float *row
    cdef float *corner = padded + place[1] * rows.map_stride + place[2]
    cdef float *target
    cdef isize k, x, v, count = rows.counts[place[0]]
    for x from 0 <= x < rows.width by WIDEST:
        for k in range(count):
            row, target = weights + in_pattern[k] + x, corner + in_map[k] + x
            for v from 0 <= v < WIDEST by LANES:
                vf_store(target + v, vf_fma(vf_set(value), vf_load(row + v), vf_load(target + v)))


cdef inline float overlap(
    PatternRows rows, const int32_t *place, const float *padded
) noexcept nogil:
    cdef const isize *in_pattern = &rows.in_pattern[place[0], 0]
    cdef const isize *in_map = &rows.in_map[place[0], 0]
    cdef const float *corner = padded + place[1] * rows.map_stride + place[2]
    cdef const float *row
    cdef const float *source
    cdef isize k, x, v, count = rows.counts[place[0]]
    cdef vf total = vf_set(0), other = vf_set(0)  # two chains of sums, in turn
    for x from 0 <= x < rows.width by WIDEST:
        for k in range(count):
            row, source = rows.weights + in_pattern[k] + x, corner + in_map[k] + x
            for v from 0 <= v < WIDEST by LANES:
                total, other = other, vf_fma(vf_load(row + v), vf_load(source + v), total)
    return vf_sum(vf_add(total, other))


def reconstruct(
    const float[:, :, :, ::1] patterns, const int32_t[:, ::1] places, const float[::1] values,
    float[:, :, ::1] padded,
):
    cdef PatternRows rows = PatternRows(patterns, padded)
    cdef isize i
    require_places(places, values.shape[0], patterns, padded)
    with nogil:
        for i in range(values.shape[0]):
            stamp(rows, &places[i, 0], values[i], &padded[0, 0, 0])


def sum_patches(
    const float[:, :, ::1] padded, const int32_t[:, ::1] places, const float[::1] values,
    float[:, :, :, ::1] sums,
):
    cdef isize i, c, dy, dx
    cdef float *target
    cdef const float *source
    require(sums.shape[1] == padded.shape[0] and sums.shape[2] <= sums.shape[3])
    require_places(places, values.shape[0], sums, padded)
    with nogil:
        for i in range(values.shape[0]):
            for c in range(sums.shape[1]):
                for dy in range(sums.shape[2]):
                    target = &sums[places[i, 0], c, dy, 0]
                    source = &padded[c, places[i, 1] + dy, places[i, 2]]
                    for dx in range(sums.shape[2]):
                        target[dx] += values[i] * source[dx]


def correlate_patterns(
    const float[:, :, ::1] padded, const float[:, :, :, ::1] patterns, float[:, :, ::1] out
):
    cdef isize side = patterns.shape[2], n = patterns.shape[0], run = 8 * LANES
    cdef isize columns = out.shape[2], y, x, j, k, dx, v, first, last
    cdef PatternRows rows = PatternRows(patterns, padded)
    require(out.shape[0] == n and padded.shape[1] >= out.shape[1] + side - 1)
    require(padded.shape[2] >= round_up(columns, WIDEST) + side - 1)
    cdef float[::1] line = scratch(columns + run)
    # The columns of each map row that are not zero; the rest adds nothing.
    cdef isize[:, ::1] extents = np.empty((padded.shape[0] * padded.shape[1], 2), np.intp)
    cdef const float *source
    cdef const float *weights
    cdef isize *extent
    cdef vf weight
    cdef vf totals[8]
    cdef isize at[8]
    with nogil:
        for k in range(extents.shape[0]):
            source, first, last = &padded[0, 0, 0] + k * padded.shape[2], 0, padded.shape[2]
            while last > 0 and source[last - 1] == 0:
                last -= 1
            while first < last and source[first] == 0:
                first += 1
            extents[k, 0], extents[k, 1] = first if last else padded.shape[2], last
        for y in range(out.shape[1]):
            for j in range(n):
                first, last = columns, 0
                for k in range(rows.counts[j]):
                    extent = &extents[y + rows.in_map[j, k] // rows.map_stride, 0]
                    first, last = min(first, extent[0] - side + 1), max(last, extent[1])
                first, last = max(first, 0) // LANES * LANES, min(last, columns)
                clear_floats(&line[0], columns)
                for x from first <= x < last by run:
                    for v in range(8):
                        at[v] = min(x + v * LANES, (last - 1) // LANES * LANES)
                        totals[v] = vf_set(0)
                    for k in range(rows.counts[j]):
                        source = &padded[0, y, 0] + rows.in_map[j, k]
                        weights = rows.weights + rows.in_pattern[j, k]
                        for dx in range(side):
                            weight = vf_set(weights[dx])
                            for v in range(8):
                                totals[v] = vf_fma(weight, vf_load(source + at[v] + dx), totals[v])
                    for v in range(8):
                        vf_store(&line[at[v]], totals[v])
                copy_floats(&out[j, y, 0], &line[0], columns)


def multiplicative_steps(
    const float[:, :, :, ::1] patterns, float lambda_p, float lambda_h, isize n_steps,
    float tolerance, float negligible, int32_t[:, ::1] places, float[::1] values,
    float[::1] targets, float[:, :, ::1] padded,
):
    cdef PatternRows rows = PatternRows(patterns, padded)
    cdef isize n = values.shape[0], i, kept, axis, _step
    require(targets.shape[0] == n)
    require_places(places, n, patterns, padded)
    cdef float pull, value, violation
    with nogil:
        for _step in range(n_steps):
            clear_floats(&padded[0, 0, 0], padded.shape[0] * padded.shape[1] * padded.shape[2])
            for i in range(n):
                stamp(rows, &places[i, 0], values[i], &padded[0, 0, 0])
            kept, violation = 0, 0
            for i in range(n):
                pull = (1 + lambda_p) * overlap(rows, &places[i, 0], &padded[0, 0, 0])
                pull += lambda_h - lambda_p * values[i]
                violation = max(violation, abs(min(values[i], pull - targets[i])))
                value = values[i] * targets[i] / pull
                if value > negligible or value > values[i]:
                    for axis in range(3):
                        places[kept, axis] = places[i, axis]
                    values[kept], targets[kept] = value, targets[i]
                    kept += 1
            n = kept
            if violation <= tolerance:
                break
    return n
