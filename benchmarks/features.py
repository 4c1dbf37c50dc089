"""HSC beside a matrix product of the same size, and HOG beside OpenCV."""

import cv2
import numpy as np
from timing import Row, gflops, milliseconds, photograph

import hscfeat as hf


def rows():
    cv2.setNumThreads(1)
    hsc, hog = hf.HSC(), hf.HOG()
    for width, height in ((64, 128), (300, 300), (4000, 3000)):
        image = photograph(width, height)
        (ours,) = milliseconds(lambda image=image: hsc(image))
        # At the rate of a large product: one of this shape is slower, as it writes all scores.
        product = 2 * width * height * hsc.dictionary.size / gflops() / 1e6
        target = 0.5 if width == 300 else None
        yield Row(f"HSC, {width}x{height}", ours, "its FLOP as a matrix product", product, target)
    for width, height in ((64, 128), (640, 480), (4000, 3000)):
        image = photograph(width, height)
        peer = cv2.HOGDescriptor((width, height), (16, 16), (8, 8), (8, 8), 9)
        _check_same_edges(hog(image), peer.compute(image))
        ours, theirs = milliseconds(lambda i=image: hog(i), lambda i=image, p=peer: p.compute(i))
        target = 2 if width == 640 else None
        yield Row(f"HOG, {width}x{height} RGB", ours, "OpenCV HOGDescriptor", theirs, target)


def _check_same_edges(cells, descriptor):
    rows, columns = cells.shape[:2]
    theirs = descriptor.reshape(columns - 1, rows - 1, 4, 9)[:, :, 0].swapaxes(0, 1)
    ours = cells[:-1, :-1, 18:27]
    between = ours + np.roll(ours, -1, axis=-1)  # OpenCV's bins lie halfway between ours
    if np.corrcoef(between.ravel(), theirs.ravel())[0, 1] < 0.6:
        raise RuntimeError("OpenCV's descriptor does not describe this image")
