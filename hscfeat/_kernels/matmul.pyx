"""Small matrix products inside other kernels.

BLAS cannot take rows that overlap, packs its operands on every call, and has threads of its own.
"""

cdef enum:
    PANEL_ROWS = 6
    BYTE_RUN = 16  # as in `_rounding.py`: words whose products are summed in 16 bits
    BYTE_TOP = 127


cdef inline void multiply_panel(
    const float **rows, isize depth, const float *b, isize b_stride,
    float **out_rows, isize column, int n_vectors,
) noexcept nogil:
    cdef vf total[PANEL_ROWS][2]
    cdef vf right[2]
    cdef vf left
    cdef isize k
    cdef int i, j
    for i in range(PANEL_ROWS):
        for j in range(n_vectors):
            total[i][j] = vf_set(0)
    for k in range(depth):
        for j in range(n_vectors):
            right[j] = vf_load(b + k * b_stride + column + j * LANES)
        for i in range(PANEL_ROWS):
            left = vf_set(rows[i][k])
            for j in range(n_vectors):
                total[i][j] = vf_fma(left, right[j], total[i][j])
    for i in range(PANEL_ROWS):
        for j in range(n_vectors):
            vf_store(out_rows[i] + column + j * LANES, total[i][j])


cdef inline void multiply_byte_panel(
    const float **rows, isize depth, const float *b, isize b_stride,
    float **out_rows, isize column, int n_vectors,
) noexcept nogil:
    cdef vf total[PANEL_ROWS][2]
    cdef vs run[PANEL_ROWS][2]
    cdef vs right[2]
    cdef vs left
    cdef isize first, k
    cdef int i, j
    for i in range(PANEL_ROWS):
        for j in range(n_vectors):
            total[i][j] = vf_set(0)
    for first from 0 <= first < depth by BYTE_RUN:
        for i in range(PANEL_ROWS):
            for j in range(n_vectors):
                run[i][j] = vs_set(0)
        for k in range(first, min(first + BYTE_RUN, depth)):
            for j in range(n_vectors):
                right[j] = vs_load(b + k * b_stride + column + j * LANES)
            for i in range(PANEL_ROWS):
                left = vs_repeat(rows[i] + k)
                for j in range(n_vectors):
                    run[i][j] = vs_add(run[i][j], vs_dot(left, right[j]))
        for i in range(PANEL_ROWS):
            for j in range(n_vectors):
                total[i][j] = vf_add(total[i][j], vs_pair_sums(run[i][j]))
    for i in range(PANEL_ROWS):
        for j in range(n_vectors):
            vf_store(out_rows[i] + column + j * LANES, total[i][j])


cdef void multiply(
    const float *a, isize a_stride, const float *b, isize b_stride, float *out, isize out_stride,
    isize n_rows, isize depth, isize n_columns, bint in_bytes=False,
) noexcept nogil:
    """out = a @ b. Rows of b and out must hold n_columns rounded up to whole vectors.

    With `in_bytes`, each word of a and b holds four steps of depth: unsigned in a, signed in b.
    """
    cdef const float *rows[PANEL_ROWS]
    cdef float *out_rows[PANEL_ROWS]
    cdef isize i, row, column, first = 0
    while first < n_rows:
        for i in range(PANEL_ROWS):
            row = min(first + i, n_rows - 1)  # a short last panel repeats its last row
            rows[i] = a + row * a_stride
            out_rows[i] = out + row * out_stride
        column = 0
        while column + LANES < n_columns:
            if in_bytes:
                multiply_byte_panel(rows, depth, b, b_stride, out_rows, column, 2)
            else:
                multiply_panel(rows, depth, b, b_stride, out_rows, column, 2)
            column += 2 * LANES
        if column < n_columns and in_bytes:
            multiply_byte_panel(rows, depth, b, b_stride, out_rows, column, 1)
        elif column < n_columns:
            multiply_panel(rows, depth, b, b_stride, out_rows, column, 1)
        first += PANEL_ROWS


cdef inline void round_to_bytes(
    const float *values, isize n, float scale, int zero, byte *out
) noexcept nogil:
    cdef float offset = zero + 0.5
    cdef isize j
    for j in range(n):
        out[j] = <int32_t>(values[j] * scale + offset)


def round_cells(const float[:, :, ::1] cells, byte[:, :, ::1] out):
    cdef isize i, n_cells = cells.shape[0] * cells.shape[1], n = cells.shape[2], size = n_cells * n
    require(out.shape[0] * out.shape[1] == n_cells and out.shape[2] >= n and size > 0)
    cdef const float *values = &cells[0, 0, 0]
    cdef vf low = vf_set(0), high = vf_set(0), value
    cdef float lowest, step
    cdef int zero
    with nogil:
        for i from 0 <= i < size by LANES:
            if i + LANES > size:
                break
            value = vf_load(values + i)
            low, high = vf_min(low, value), vf_max(high, value)
        for i in range(size - size % LANES, size):
            low, high = vf_min(low, vf_set(values[i])), vf_max(high, vf_set(values[i]))
        lowest = -vf_largest(vf_abs(low))
        step = max((vf_largest(high) - lowest) / (BYTE_TOP - 1), 1e-30)
        zero = <int>cmath.ceilf(-lowest / step)
        if out.shape[2] == n:
            round_to_bytes(values, size, 1 / step, zero, &out[0, 0, 0])
        else:
            # Each cell takes in the start of the next as padding, which has no weight.
            for i in range(n_cells):
                round_to_bytes(
                    values + i * n, min(out.shape[2], size - i * n), 1 / step, zero,
                    &out[0, 0, 0] + i * out.shape[2],
                )
    return zero, step


def project(const float[:, :, ::1] cells, const float[:, ::1] basis, float[:, :, ::1] out):
    cdef isize y, x, columns = cells.shape[1], n = out.shape[2], stride = basis.shape[1]
    require(out.shape[0] == cells.shape[0] and out.shape[1] == columns)
    require(basis.shape[0] == cells.shape[2] and stride == round_up(n, WIDEST))
    cdef float[::1] row = scratch(columns * stride, False)
    with nogil:
        for y in range(cells.shape[0]):
            multiply(
                &cells[y, 0, 0], cells.shape[2], &basis[0, 0], stride, &row[0], stride,
                columns, cells.shape[2], n,
            )
            for x in range(columns):
                copy_floats(&out[y, x, 0], &row[x * stride], n)
