import numpy as np
import pytest
from scenes import ap, make_scenes

import hscfeat as hf
from hscfeat.detection import student
from hscfeat.detection.views import distort

QUICK = {"n_parts": 2, "relabel": False, "passes": 1, "validate": False}


@pytest.fixture
def n_positives(monkeypatch):
    counts, set_positives = [], student.Student.set_positives

    def counted(self, *args):
        set_positives(self, *args)
        counts.append(sum((s.live & s.cache.positive).sum() for s in self.solvers))

    monkeypatch.setattr(student.Student, "set_positives", counted)
    return counts


def test_the_default_recipe(scenes, unseen, n_positives):
    detector = hf.train_detector(scenes[:5], "ring", **QUICK)
    assert detector.features == hf.Stacked([hf.HSC(projection="bundled"), hf.HOG()], [1, 3])
    assert (detector.overlap, detector.box_voting) == (0.4, True)
    assert detector.components[0].box_regression is not None
    assert n_positives[-2:] == [10, 40]
    assert ap(detector, unseen) > 0.9


def test_the_papers_recipe(scenes, n_positives):
    detector = hf.train_detector(scenes[:5], "ring", recipe="paper", **QUICK)
    assert detector.features == hf.HSC(projection="bundled")
    assert (detector.overlap, detector.box_voting) == (0.5, False)
    assert detector.components[0].box_regression is None
    assert n_positives[-1] == 10


@pytest.mark.parametrize(("cache_bytes", "expected"), [(2**21, 10), (2**24, 30)])
def test_a_small_cache_is_not_spent_on_jitter(scenes, n_positives, cache_bytes, expected):
    hf.train_detector(scenes[:5], "ring", hf.HOG(), cache_bytes=cache_bytes, **QUICK)
    assert n_positives[-1] == expected


@pytest.mark.parametrize(("zoom", "half_cells"), [(1, True), (2, False)])
def test_parts_keep_the_cells_that_they_learned_on(scenes, zoom, half_cells):
    detector = hf.train_detector(scenes[:3], "ring", hf.HOG(), zoom=zoom, jitter=0, **QUICK)
    assert detector.pyramid.half_cells == half_cells
    assert ap(detector, make_scenes(2, 5, sizes=(140, 200), shape=(240, 420))) > 0.9


@pytest.mark.parametrize(("angle", "aspect"), [(0, 1), (0.12, 1.15), (-0.12, 0.87)])
def test_a_jittered_box_follows_its_object(angle, aspect):
    box = np.array([20, 30, 80, 70.0])
    planes = np.indices((90, 200))[::-1].astype(np.float32) + 0.5
    moved, new = distort(planes, box, angle, aspect)
    stretch = np.array([aspect**0.5, aspect**-0.5])
    np.testing.assert_allclose(new, box * np.tile(stretch, 2))
    x, y = moved[:, 30:70, 20:80] - 50  # where each pixel came from, seen from the box's centre
    turned = (x * stretch[0] + 1j * y * stretch[1]) * np.exp(1j * angle)
    rows, columns = np.mgrid[30:70, 20:80] + 0.5
    expected = columns - 50 * stretch[0] + 1j * (rows - 50 * stretch[1])
    np.testing.assert_allclose(turned, expected, atol=0.2)
