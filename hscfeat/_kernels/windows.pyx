"""Windows of a level: their features, and the suppression of overlapping ones."""


def gather_windows(
    const float[:, :, ::1] cells, const int32_t[:, :, ::1] corners, isize height, isize width,
    const float[::1] mean, float truncation, isize offset, float[:, ::1] out,
):
    cdef isize channels = cells.shape[2], i, j, dy, dx, y, x, c
    require(corners.shape[0] == out.shape[0] and corners.shape[2] == 2 and offset >= 0)
    require(mean.shape[0] == channels and min(height, width) > 0)
    require(offset + corners.shape[1] * height * width * (channels + 1) <= out.shape[1])
    cdef float *to
    cdef const float *cell
    with nogil:
        for i in range(corners.shape[0]):
            to = &out[i, 0] + offset
            for j in range(corners.shape[1]):
                for dy in range(height):
                    for dx in range(width):
                        y, x = corners[i, j, 0] + dy, corners[i, j, 1] + dx
                        if 0 <= y < cells.shape[0] and 0 <= x < cells.shape[1]:
                            cell = &cells[y, x, 0]
                            for c in range(channels):
                                to[c] = cell[c] - mean[c]
                            to[channels] = 0
                        else:
                            clear_floats(to, channels)
                            to[channels] = truncation
                        to += channels + 1


def suppress(const double[:, ::1] boxes, double overlap, isize n_eligible, isize[::1] winners):
    require(boxes.shape[1] == 4 and winners.shape[0] == boxes.shape[0])
    cdef isize[::1] kept = np.empty(boxes.shape[0], np.intp)
    cdef isize i, k, j, n_kept = 0
    cdef double width, height, allowed
    with nogil:
        for i in range(boxes.shape[0]):
            allowed = overlap * (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
            winners[i] = i
            for k in range(n_kept):
                j = kept[k]
                width = min(boxes[i, 2], boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0])
                height = min(boxes[i, 3], boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1])
                if width > 0 and width * height > allowed:
                    winners[i] = j
                    break
            if winners[i] == i and i < n_eligible:
                kept[n_kept] = i
                n_kept += 1
