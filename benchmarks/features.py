"""HSC beside a matrix product of the same size, and HOG beside OpenCV."""

from functools import partial

import cv2
import numpy as np
from timing import SIZES, Row, check, gflops, photograph

import hscfeat as hf


def hsc_row(hsc, size, colour=True, target=None):
    # At the rate of a large product: one of this shape is slower, as it writes all scores.
    product = 2 * np.prod(size) * hsc.dictionary.size / gflops() / 1e6
    work = (
        f"HSC {hsc.patch_size}x{hsc.patch_size}, {hsc.n_atoms} atoms, cells of {hsc.cell_size}: "
        f"{size[0]}x{size[1]} {'RGB' if colour else 'grey'}"
    )
    ours = partial(hsc, photograph(*size, colour))
    return Row.timed(work, ours, "its FLOP as a matrix product", product, target)


def hog_row(cell, size, colour, target=None):
    width, height = (side // cell * cell for side in size)
    ours = partial(hf.HOG(cell), image := photograph(width, height, colour))
    peer = cv2.HOGDescriptor((width, height), (2 * cell,) * 2, (cell,) * 2, (cell,) * 2, 9)
    theirs = partial(peer.compute, image)
    unsigned = ours()[:-1, :-1, 18:27]
    between = unsigned + np.roll(unsigned, -1, axis=-1)  # OpenCV's bins lie halfway between ours
    blocks = theirs().reshape(*between.shape[1::-1], 4, 9)[:, :, 0].swapaxes(0, 1)
    check(np.corrcoef(between.ravel(), blocks.ravel())[0, 1] > 0.5, "OpenCV sees other edges")
    work = f"HOG, cells of {cell}: {width}x{height} {'RGB' if colour else 'grey'}"
    return Row.timed(work, ours, "OpenCV HOGDescriptor", theirs, target)


def rows():
    vga = SIZES[1]
    yield hsc_row(hf.HSC(), (300, 300), target=0.5)
    yield from (hsc_row(hf.HSC(), size) for size in SIZES)
    for side, n_atoms, cell in ((3, 25, 5), (5, 100, 7), (7, 300, 8), (9, 1000, 11)):
        hsc = hf.HSC.learn([photograph(*vga)], n_atoms, side, n_patches=10_000, cell_size=cell)
        yield hsc_row(hsc, vga, colour=False)
    for size in SIZES:
        yield hog_row(8, size, True, 2 if size == vga else None)
        yield hog_row(8, size, False)
    yield from (hog_row(cell, vga, True) for cell in (5, 11))
    image = photograph(*vga)
    yield Row.timed("HSC.codes: 640x480", partial(hf.HSC().codes, image))
    for name, features in (
        ("HOG", hf.HOG()),
        ("HSC, projected", hf.HSC(projection="bundled")),
        ("HSC and HOG, stacked", hf.Stacked([hf.HSC(), hf.HOG()])),
    ):
        yield Row.timed(f"Pyramid of {name}: 640x480", partial(hf.Pyramid(features), image))
