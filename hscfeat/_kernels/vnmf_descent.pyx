"""Coordinate descent on the VNMF energy, over the few activations that are not zero.

The energy is quadratic in H with a unit diagonal, so the best step for one activation is minus its
gradient. The gradient of every activation is kept, with the pattern axis last; a step changes it by
one slice of the coupling table. Each round adds activations where the gradient is most negative,
settles those in use among themselves, and lets each move to a better place nearby. The overlap
penalty makes the energy concave between neighbours, so without moves the first place would stick.
"""

cdef enum:
    MAX_LINKS = 256  # for each activation, on average; past this, settling takes plain steps


cdef class Descent:
    cdef float[::1] gradient, values, pending, slopes, link_weights
    cdef isize[::1] active, link_starts
    cdef int32_t[::1] link_targets
    cdef const float[:, :, ::1] coupling
    cdef isize n_patterns, reach, rows, columns, stride, n_active, corner
    cdef float tolerance

    def __init__(
        self, const float[:, :, ::1] targets, const float[:, :, ::1] coupling, float lambda_h,
        float tolerance,
    ):
        self.n_patterns, self.rows, self.columns = (
            targets.shape[0], targets.shape[1], targets.shape[2]
        )
        self.coupling, self.reach, self.tolerance = coupling, coupling.shape[1] // 2, tolerance
        require(coupling.shape[0] == self.n_patterns and coupling.shape[1] % 2 == 1)
        require(coupling.shape[2] == round_up(coupling.shape[1] * self.n_patterns, WIDEST))
        # A margin that no activation wants spares every bounds check.
        self.stride = round_up((self.columns + self.reach) * self.n_patterns + WIDEST, WIDEST)
        self.corner = self.reach * (self.stride + self.n_patterns)
        cdef isize size = (self.rows + 2 * self.reach + 1) * self.stride, y, x, j
        self.gradient, self.values = scratch(size, False), scratch(size)
        self.active = np.empty(self.rows * self.columns * self.n_patterns, np.intp)
        self.n_active = 0
        self.reserve(1024)
        cdef float *row
        with nogil:
            for x in range(size):
                self.gradient[x] = 1e30
            for y in range(self.rows):
                for j in range(self.n_patterns):
                    row = &self.gradient[self.corner + y * self.stride + j]
                    for x in range(self.columns):
                        row[x * self.n_patterns] = lambda_h - targets[j, y, x]

    cdef reserve(self, isize n):
        self.pending, self.slopes = scratch(n, False), scratch(n, False)
        self.link_starts = np.empty(n + 1, np.intp)
        self.link_weights = scratch(n * MAX_LINKS, False)
        self.link_targets = np.empty(n * MAX_LINKS, np.int32)

    cdef inline isize pattern_at(self, isize i) noexcept nogil:
        return (i - self.corner) % self.stride % self.n_patterns

    cdef void step(self, isize i, float change) noexcept nogil:
        cdef isize j = self.pattern_at(i), width = self.coupling.shape[2], _dy, x
        cdef float *gradient = &self.gradient[i - j - self.corner]
        cdef const float *coupling = &self.coupling[j, 0, 0]
        cdef vf factor = vf_set(change)
        self.values[i] += change
        for _dy in range(2 * self.reach + 1):
            for x from 0 <= x < width by LANES:
                vf_store(gradient + x, vf_fma(factor, vf_load(coupling + x), vf_load(gradient + x)))
            gradient += self.stride
            coupling += width

    cdef void raise_at(self, isize i, float change) noexcept nogil:
        cdef isize k
        if self.values[i] == 0:
            for k in range(self.n_active):
                if self.active[k] == i:
                    break
            else:
                self.active[self.n_active] = i
                self.n_active += 1
        self.step(i, change)

    cdef isize steepest(
        self, isize first, isize n_rows, isize width, const float *coupling, float removed,
        float below,
    ) noexcept nogil:
        """Where the gradient, less removed * coupling, is lowest in a block; -1 if not `below`."""
        cdef isize dy, x, best_row = -1, step = width if removed else 0
        cdef const float *row
        cdef const float *weights
        cdef vf lowest, other, factor = vf_set(-removed)
        cdef float value
        for dy in range(n_rows):
            row, weights = &self.gradient[first + dy * self.stride], coupling + dy * step
            lowest = other = vf_set(below)
            for x from 0 <= x < width by LANES:
                lowest, other = other, vf_min(
                    vf_fma(factor, vf_load(weights + x), vf_load(row + x)), lowest
                )
            value = -vf_largest(vf_sub(vf_set(0), vf_min(lowest, other)))
            if value < below:
                below, best_row = value, dy
        if best_row < 0:
            return -1
        row, weights = &self.gradient[first + best_row * self.stride], coupling + best_row * step
        dy = 0
        for x in range(width):
            if row[x] - removed * weights[x] < row[dy] - removed * weights[dy]:
                dy = x
        return first + best_row * self.stride + dy

    cdef isize add(self, float below, float share) noexcept nogil:
        """Raise the steepest activation of each block of a pattern's size."""
        cdef isize y, x, i, n_added = 0, side = self.reach + 1
        cdef isize block = round_up(side * self.n_patterns, WIDEST)
        cdef isize width = round_up(self.columns * self.n_patterns, WIDEST)
        block = min(block, self.coupling.shape[2])
        for y from 0 <= y < self.rows by side:
            for x from 0 <= x < width by block:
                i = self.steepest(
                    self.corner + y * self.stride + x, min(side, self.rows - y),
                    min(block, width - x), &self.coupling[0, 0, 0], 0, below,
                )
                if i >= 0:
                    self.raise_at(i, -share * self.gradient[i])
                    n_added += 1
        return n_added

    cdef isize move(self) noexcept nogil:
        cdef isize k, i, j, to, n_moved = 0
        cdef float value, worth
        for k in range(self.n_active):
            i = self.active[k]
            j, value = self.pattern_at(i), self.values[i]
            if value <= 0:
                continue
            # Taking it out costs worth^2 / 2, and a gradient g elsewhere then gains g^2 / 2.
            worth = cmath.sqrtf(max(value * (value - 2 * self.gradient[i]), 0))
            to = self.steepest(
                i - j - self.corner, 2 * self.reach + 1, self.coupling.shape[2],
                &self.coupling[j, 0, 0], value, -worth - self.tolerance,
            )
            if to >= 0 and to != i:
                self.step(i, -value)
                self.raise_at(to, max(-self.gradient[to], 0))
                n_moved += 1
        return n_moved

    cdef bint link(self) noexcept nogil:
        """List the couplings among the active. False if they are too many."""
        cdef isize a, b, dy, dx, j, offset, n_links = 0, span = 2 * self.reach + 1
        cdef float weight
        for a in range(self.n_active):
            j = self.pattern_at(self.active[a])
            self.link_starts[a] = n_links
            for b in range(self.n_active):
                offset = self.active[b] - (self.active[a] - j - self.corner)
                if not 0 <= offset < span * self.stride:
                    continue
                dy, dx = <int>offset // <int>self.stride, <int>offset % <int>self.stride
                weight = self.coupling[j, dy, dx] if dx < self.coupling.shape[2] else 0
                if weight != 0:
                    if n_links == self.link_targets.shape[0]:
                        return False
                    self.link_targets[n_links], self.link_weights[n_links] = b, weight
                    n_links += 1
        self.link_starts[self.n_active] = n_links
        return True

    cdef float settle(self, float enough) noexcept nogil:
        """Descend on the active alone, and drop those at zero. Returns the worst violation."""
        cdef isize a, k, _sweep, kept = 0
        cdef float change, largest = 0
        cdef bint linked = self.link()
        for a in range(self.n_active):
            k = self.active[a]
            self.pending[a], self.slopes[a] = self.values[k], self.gradient[k]
        for _sweep in range(100 if linked else 0):
            largest = 0
            for a in range(self.n_active):
                change = max(-self.slopes[a], -self.pending[a])
                if abs(change) > enough / 4 or (change == -self.pending[a] != 0):
                    largest = max(largest, abs(change))
                    self.pending[a] += change
                    for k in range(self.link_starts[a], self.link_starts[a + 1]):
                        self.slopes[self.link_targets[k]] += change * self.link_weights[k]
            if largest <= enough:
                break
        for a in range(self.n_active):
            k = self.active[a]
            change = self.pending[a] - self.values[k]
            if not linked:
                change = max(-self.gradient[k], -self.values[k])
            if change != 0:
                self.step(k, change)
            if self.values[k] > 0:
                self.active[kept] = k
                kept += 1
            else:
                self.values[k] = 0
        self.n_active, largest = kept, 0
        for a in range(kept):
            k = self.active[a]
            largest = max(largest, abs(min(self.gradient[k], self.values[k])))
        return largest


def coordinate_descent(
    const float[:, :, ::1] targets, const float[:, :, ::1] coupling, float lambda_h,
    float tolerance, isize max_rounds,
):
    cdef Descent descent = Descent(targets, coupling, lambda_h, tolerance)
    cdef float level = np.max(targets) - lambda_h, share, violation
    cdef isize _round, changes, k, offset
    with nogil:
        for _round in range(max_rounds):
            # The strongest places are taken first, as a greedy choice over the whole map would.
            # Half steps at first leave the neighbours a share.
            level = max(level * 0.45, tolerance)
            share = 0.5 if level > tolerance else 1
            changes = descent.add(-level, share)
            changes += descent.add(-level, share)
            changes += descent.move()
            if descent.n_active >= descent.link_starts.shape[0]:
                with gil:
                    descent.reserve(2 * descent.n_active)
            violation = descent.settle(max(level / 8, tolerance / 2))
            if level <= tolerance and violation <= tolerance and not changes:
                break
    places = np.empty((descent.n_active, 3), np.int32)
    values = np.empty(descent.n_active, np.float32)
    cdef int32_t[:, ::1] place = places
    cdef float[::1] value = values
    for k in range(descent.n_active):
        offset = descent.active[k] - descent.corner
        place[k, 0], place[k, 1] = descent.pattern_at(descent.active[k]), offset // descent.stride
        place[k, 2] = offset % descent.stride // descent.n_patterns
        value[k] = descent.values[descent.active[k]]
    return places, values
