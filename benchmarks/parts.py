"""Part models from pixels to boxes: 6 components of 8 parts, 10 levels an octave."""

from dataclasses import replace
from functools import partial

import numpy as np
from timing import SIZES, Row, photograph, scaled

import hscfeat as hf

ROOTS = [(7, 11), (7, 11), (9, 9), (9, 9), (11, 6), (11, 6)]


def mixture(features, image):
    """Weights do not change the work, so they are random. About 200 windows pass the threshold."""
    random, channels = np.random.default_rng(0), features.n_channels + 1
    components = [
        hf.Component(
            root=random.normal(0, 0.01, (*shape, channels)),
            parts=random.normal(0, 0.01, (8, 6, 6, channels)),
            anchors=random.integers(0, np.multiply(shape, 2) - 5, (8, 2)),
            deformations=np.tile([0.01, 0], (8, 2)),
        )
        for shape in ROOTS
    ]
    detector = hf.Detector(features, components)
    return replace(detector, threshold=detector.detect(image, -np.inf, overlap=1).scores[200])


def rows():
    image = photograph(500, 333)
    for name, features, allowed in (
        ("HOG", hf.HOG(), 45),
        ("HSC", hf.HSC(projection="bundled"), 110),
    ):
        detector = mixture(features, image)
        ours = partial(detector.detect, n_jobs=1)
        yardstick = f"{allowed} ms on the reference core"
        work, on_image = f"{name} parts: 500x333", partial(ours, image)
        yield Row.timed(work, on_image, yardstick, scaled(allowed), 1)
        yield Row.timed(work, on_image, "exact=True", partial(on_image, exact=True))
        for width, height in SIZES[:2]:
            yield Row.timed(
                f"{name} parts: {width}x{height}", partial(ours, photograph(width, height))
            )
