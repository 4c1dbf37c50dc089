"""Small matrix products inside other kernels.

BLAS cannot take rows that overlap, packs its operands on every call, and has threads of its own.
"""

cdef enum:
    PANEL_ROWS = 6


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


cdef void multiply(
    const float *a, isize a_stride, const float *b, isize b_stride, float *out, isize out_stride,
    isize n_rows, isize depth, isize n_columns,
) noexcept nogil:
    """out = a @ b. Rows of b and out must hold n_columns rounded up to whole vectors."""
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
            multiply_panel(rows, depth, b, b_stride, out_rows, column, 2)
            column += 2 * LANES
        if column < n_columns:
            multiply_panel(rows, depth, b, b_stride, out_rows, column, 1)
        first += PANEL_ROWS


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
