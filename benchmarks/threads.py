"""Two threads beside one."""

from functools import partial

from parts import mixture
from timing import Row, photograph

import hscfeat as hf

SPEED_UP = 1.7
NO_SLOWER = 0.95  # the noise between two timings of the same work


def row(work, call, target=None):
    return Row.timed(work, partial(call, n_jobs=2), "one thread", partial(call, n_jobs=1), target)


def detect_all(detector, images, n_jobs):
    return list(hf.detect_many({"": detector}, images, n_jobs=n_jobs))


def rows():
    small, medium, large = photograph(64, 128), photograph(500, 375), photograph(2000, 1500)
    hog_parts = mixture(hf.HOG(), medium)
    root = hf.Component(hog_parts.components[4].root)
    for name, detector in (
        ("HOG root", hf.Detector(hf.HOG(), [root], threshold=1)),
        ("Bundled pedestrians", hf.load_pretrained("pedestrian")),
        ("HOG parts", hog_parts),
        ("HSC parts", mixture(hf.HSC(projection="bundled"), medium)),
    ):
        yield row(f"{name}: 64x128", partial(detector.detect, small), NO_SLOWER)
        yield row(f"{name}: 500x375", partial(detector.detect, medium), NO_SLOWER)
        yield row(f"{name}: 2000x1500", partial(detector.detect, large), SPEED_UP)
        batch = [medium] * (64 if name == "HOG root" else 8)
        work = f"{name}: {len(batch)} of 500x375"
        yield row(work, partial(detect_all, detector, batch), SPEED_UP)
        yield row(f"{name}: 4 of 64x128", partial(detect_all, detector, [small] * 4), NO_SLOWER)
    patches, atoms = hf.sample_patches([medium], 5, 10**6), hf.HSC().dictionary
    yield row("batch_omp: 1000 signals", partial(hf.batch_omp, patches[:1000], atoms, 4), NO_SLOWER)
    yield row("batch_omp: a million signals", partial(hf.batch_omp, patches, atoms, 4), SPEED_UP)
