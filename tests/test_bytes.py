"""The 8-bit path of detection, against the exact one."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scenes import random_detector
from test_features import every_feature
from test_storage import Brightness

import hscfeat as hf
from hscfeat._rounding import round_cells
from hscfeat.detection.filters import DirectBank, FourierBank

small = st.integers(1, 12)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 70), st.integers(1, 5), small, small)
def test_scores_are_within_the_rounding_error(tier, rows, columns, channels, n, height, width):
    rng = np.random.default_rng([rows, columns])
    cells = rng.uniform(-(rows % 2), 1, (rows, columns, channels)).astype(np.float32)
    filters = rng.normal(0, 0.1, (n, height, width, channels + 1)).astype(np.float32)
    corner, shape = rng.integers(-15, 5, 2), rng.integers(1, 50, 2)
    scores = DirectBank(filters).score(round_cells(cells), corner, shape)
    expected = reference.correlate(cells, filters, corner, shape)
    np.testing.assert_allclose(scores, expected, atol=0.01 * np.sqrt(filters[0].size))


@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 140), small, small, small)
def test_part_scores_are_within_the_rounding_error(tier, rows, columns, channels, n, height, width):
    rng = np.random.default_rng([rows, columns])
    cells = rng.uniform(-(rows % 2), 1, (rows, columns, channels)).astype(np.float32)
    filters = rng.normal(0, 0.1, (n, height, width, channels + 1)).astype(np.float32)
    bank, corner, shape = FourierBank(filters), rng.integers(-15, 5, 2), rng.integers(1, 70, 2)
    scores = bank.score(bank.transform(cells, in_bytes=True), corner, shape)[..., :n]
    expected = reference.correlate(cells, filters, corner, shape)
    np.testing.assert_allclose(scores, expected, atol=0.015 * np.sqrt(filters[0].size))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_overflow(tier, sign):
    cells, filters = np.ones((4, 20, 300), np.float32), np.full((1, 2, 9, 301), sign, np.float32)
    scores = DirectBank(filters).score(round_cells(cells), (0, 0), (3, 12))
    np.testing.assert_allclose(scores, sign * 2 * 9 * 300, rtol=0.02)


@given(st.integers(1, 9), st.integers(1, 90), st.sampled_from([3, 5, 9, 11]), st.integers(1, 37))
def test_each_pixel_takes_an_atom_nearly_as_good_as_the_best(tier, height, width, side, n_atoms):
    rng = np.random.default_rng([height, width])
    grey = rng.random((height, width)) * np.logspace(-5, 0, width)
    atoms = rng.normal(size=(n_atoms, side * side)) ** (1 + 4 * (width % 2))  # peaked, or not
    codes = hf.HSC(atoms).approximate().codes(grey).toarray()
    patches = reference.centred_patches(grey, side)
    exact = patches @ (atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).T
    slack = 0.02 * np.linalg.norm(patches - patches[:, [side * side // 2]], axis=1) + 1e-9
    assert (np.abs(codes - exact * (codes != 0)).max(axis=1) <= slack).all()
    assert (np.abs(codes).max(axis=1) >= np.abs(exact).max(axis=1) - slack).all()


def test_most_pixels_of_a_photograph_keep_their_atom(tier, photo):
    exact, quick = hf.HSC().codes(photo), hf.HSC().approximate().codes(photo)
    assert 0.93 < (exact * quick).count_nonzero() / exact.nnz < 1


def test_projecting_in_bytes(tier, photo):
    projected = hf.HSC(projection="bundled")
    expected = hf.HSC().approximate()(photo) @ projected.projection.T
    assert np.abs(projected.approximate()(photo) - expected).mean() < 0.04 * expected.std()


@every_feature
def test_a_flat_image_still_gives_exact_zeros(tier, features):
    levels = hf.Pyramid(features, 3, zoom=1.3, exact=False)(np.full((61, 83, 3), 0.737))
    assert levels
    assert not any(level.cells.any() for level in levels)


def test_a_trained_detector_finds_the_same(tier, scenes, unseen):
    detector = hf.train_detector(scenes[:6], "ring", n_parts=0, relabel=False, passes=1)
    for scene in unseen:
        quick, exact = (detector.detect(scene, -np.inf, exact=each)[:1] for each in (False, True))
        assert 0 < abs(quick.scores[0] - exact.scores[0]) < 0.1
        assert hf.datasets.box_iou(quick.boxes, exact.boxes) > 0.7


@pytest.mark.parametrize(
    "features",
    [hf.Stacked([Brightness(), hf.HOG()]), hf.HSC(projection=np.diag(np.logspace(0, 3, 300)))],
)
def test_channels_of_unknown_or_unequal_range_are_not_rounded(features, photo, rng):
    detector = random_detector(features, rng, threshold=-1)
    quick, exact = (detector.detect(photo, exact=each).scores for each in (False, True))
    assert len(exact)
    np.testing.assert_array_equal(quick, exact)
