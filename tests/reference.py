"""Slow NumPy versions of the kernels, written from their definitions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def omp(signal, atoms, sparsity):
    code, chosen = np.zeros(len(atoms)), []
    for _ in range(sparsity):
        chosen.append(np.abs(atoms @ (signal - code @ atoms)).argmax())
        code[chosen] = np.linalg.lstsq(atoms[chosen].T, signal)[0]
    return code


def centred_patches(grey, side):
    patches = sliding_window_view(np.pad(grey, side // 2, "edge"), (side, side))
    patches = patches.reshape(-1, side * side)
    return patches - patches.mean(axis=1, keepdims=True)


def pool(votes, cell, soft=True):
    def weights(n):
        offsets = (np.arange(n) + 0.5) / cell - 0.5 - np.arange(n // cell)[:, None]
        return np.maximum(1 - np.abs(offsets), 0) if soft else np.abs(offsets) < 0.5

    rows, columns = weights(votes.shape[0]), weights(votes.shape[1])
    return np.einsum("iy,jx,yxc->ijc", rows, columns, votes, optimize=True)


def hsc(codes, cell, power, signed, soft):
    votes = [np.abs(codes), np.maximum(codes, 0), np.maximum(-codes, 0)]
    cells = pool(np.concatenate(votes[: 3 if signed else 1], axis=-1), cell, soft)
    return (cells / np.maximum(np.linalg.norm(cells, axis=-1, keepdims=True), 1e-3)) ** power


def hog(image, cell):
    padded = np.pad(np.atleast_3d(image).astype(float), [(1, 1), (1, 1), (0, 0)], "edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    strongest = (dx**2 + dy**2).argmax(axis=-1)[..., None]
    dx, dy = (np.take_along_axis(d, strongest, -1) for d in (dx, dy))
    angles = np.arange(18) * np.pi / 9
    direction = (dx * np.cos(angles) + dy * np.sin(angles)).round(9).argmax(axis=-1)
    signed = pool(np.eye(18)[direction] * np.hypot(dx, dy), cell)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(axis=-1), 1, "edge")
    blocks = 1 / np.sqrt(sliding_window_view(energy, (2, 2)).sum(axis=(2, 3)) + 1e-4)
    factors = np.stack([blocks[1:, 1:], blocks[:-1, 1:], blocks[1:, :-1], blocks[:-1, :-1]], -1)
    capped = np.minimum(np.dstack([signed, unsigned])[..., None] * factors[:, :, None], 0.2)
    return np.dstack([capped.sum(axis=-1) / 2, 0.2357 * capped[:, :, :18].sum(axis=2)])


def resample(planes, shape, step, origin):
    def weights(n_in, n_out, step, origin):
        centres, half = origin + (np.arange(n_out)[:, None] + 0.5) * step, max(step, 1) / 2
        pixels = np.arange(-500, 1000)
        covered = np.minimum(centres + half, pixels + 1) - np.maximum(centres - half, pixels)
        return np.maximum(covered, 0) / (2 * half) @ np.eye(n_in)[np.clip(pixels, 0, n_in - 1)]

    rows, columns = map(weights, planes.shape[1:], shape, step, origin)
    return rows @ planes @ columns.T


def window(cells, y, x, height, width):
    """Cells with their truncation channel, anywhere on the endless padded plane."""
    out = np.zeros((height, width, cells.shape[2] + 1))
    ys, xs = np.indices((height, width)) + np.array([y, x])[:, None, None]
    inside = (ys >= 0) & (ys < cells.shape[0]) & (xs >= 0) & (xs < cells.shape[1])
    out[inside, :-1], out[~inside, -1] = cells[ys[inside], xs[inside]], 1
    return out


def correlate(cells, filters, corner, shape):
    height, width = filters.shape[1:3]
    area = window(cells, *corner, shape[0] + height - 1, shape[1] + width - 1)
    return np.einsum("yxchw,fhwc->yxf", sliding_window_view(area, (height, width), (0, 1)), filters)


def best_move(scores, y, x, springs, bound):
    dy, dx = np.indices(scores.shape) - np.array([y, x])[:, None, None]
    values = scores - np.stack([dx * dx, dx, dy * dy, dy], axis=-1) @ springs
    return values.max() if bound is None else values[np.maximum(abs(dy), abs(dx)) <= bound].max()
