import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scenes import assert_same_detections, make_scene, random_detector
from test_features import every_feature

import hscfeat as hf
from hscfeat import _kernels
from hscfeat.datasets import boxes as box_ops
from hscfeat.detection.encoding import Encoding, count_weights
from hscfeat.detection.filters import DirectBank, FourierBank

small = st.integers(1, 12)


@pytest.mark.parametrize("bank", [DirectBank, FourierBank])
@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 35), st.integers(1, 20), small, small)
def test_filter_scores_equal_brute_force(tier, bank, rows, columns, channels, n, height, width):
    rng = np.random.default_rng([rows, columns])
    cells = rng.random((rows, columns, channels), np.float32)
    filters = rng.normal(0, 0.1, (n, height, width, channels + 1)).astype(np.float32)
    corner, shape = rng.integers(-15, 5, 2), rng.integers(1, 75, 2)
    laid_out = bank(filters)
    operand = laid_out.transform(cells) if bank is FourierBank else cells
    scores = laid_out.score(operand, corner, shape)[..., :n]
    np.testing.assert_allclose(
        scores, reference.correlate(cells, filters, corner, shape), atol=1e-4
    )


# Unbounded moves take the envelope when springs are weak, and a short reach when they are stiff.
@pytest.mark.parametrize(("bound", "stiffness"), [(0, 1), (4, 0.05), (None, 0.3), (None, 1e-3)])
@given(small, small, st.integers(1, 18))
def test_distance_transform_equals_brute_force(tier, bound, stiffness, height, width, n):
    rng = np.random.default_rng([height, width])
    scores = _kernels.padded(rng.normal(size=(height, width, n)))
    springs, odd = stiffness * rng.uniform([0.2, -1] * 2, 1, (n, 4)), rng.integers(2, size=(n, 2))
    out, table = scores[::2, ::2].copy(), _kernels.padded(np.hstack([springs, odd]).T)
    _kernels.distance_transform(scores, table, n, -1 if bound is None else bound, out)
    for y, x, f in np.ndindex(height, width, n):
        if (odd[f] == (x % 2, y % 2)).all():
            expected = reference.best_move(scores[..., f], y, x, springs[f], bound)
            assert abs(out[y // 2, x // 2, f] - expected) < 1e-5


@pytest.mark.parametrize("bound", [2, None])
def test_the_dynamic_program_equals_brute_force(tier, photo, rng, bound):
    detector = random_detector(hf.HOG(), rng, max_displacement=bound)
    pad = np.max([component.padding for component in detector.components], axis=0)
    for level in detector.pyramid(photo[:48, :64])[:3]:
        scored = detector.scorer.score(level)
        assert len(scored.maps) == 3
        for c, component in enumerate(detector.components):
            shape = 2 * (level.cells.shape[:2] + 2 * pad) - component.parts.shape[1:3] + 1
            parts = reference.correlate(level.part_cells, component.parts, -2 * pad, shape)
            for position, score in np.ndenumerate(scored.maps[c]):
                root = np.subtract(position, component.padding)
                total = component.bias + level.finest * component.finest_bias
                total += (
                    reference.window(level.cells, *root, *component.shape) * component.root
                ).sum()
                for p, anchor in enumerate(component.anchors + 2 * (root + pad)):
                    total += reference.best_move(
                        parts[..., p], *anchor, component.deformations[p], bound
                    )
                assert abs(score - total) < 1e-4


@every_feature
@pytest.mark.parametrize(("n_parts", "bound"), [(0, 4), (3, 4), (3, None)])
def test_weights_times_features_equal_the_score(tier, features, photo, rng, n_parts, bound):
    blank = random_detector(features, rng, n_parts, shapes=[(4, 3)], max_displacement=bound)
    layout, encoding = blank.components[0], Encoding.fit([features(photo)])
    weights = rng.normal(0, 0.05, count_weights(layout))
    tail = np.r_[rng.normal(0, 0.1, 2), layout.deformations.ravel()]
    detector = replace(blank, components=[encoding.decode(layout, weights, tail)])
    for level in detector.pyramid(photo[:64, :80])[:4]:
        scored = detector.scorer.score(level)
        windows = scored.windows(0, np.arange(scored.maps[0].size))
        assert windows.roots.min() < 0  # the padding is covered
        assert windows.displacements().any() == (n_parts > 0)
        values, tails = encoding.vectors(level, windows)
        scores = encoding.gain * values @ weights + tails @ tail
        np.testing.assert_allclose(scores, windows.scores, atol=2e-4)


def test_boxes_name_the_cells_that_were_scored(photo, rng):
    detector = random_detector(hf.HOG(), rng, shapes=[(4, 3)])
    found, component = (
        detector.detect(photo, -np.inf, overlap=1, exact=True),
        detector.components[0],
    )
    finest = found[(box_ops.sizes(found.boxes) == (24, 32)).all(axis=1)]
    finest = finest[box_ops.sizes(finest.part_boxes)[:, 0, 0] == 8]
    assert len(finest) > 20
    cells, fine = hf.HOG()(photo), hf.HOG(4)(photo)
    for box, part_boxes, score in zip(finest.boxes, finest.part_boxes, finest.scores, strict=True):
        root = (box[1::-1] / 8).astype(int)
        total = component.bias + component.finest_bias
        total += (reference.window(cells, *root, 4, 3) * component.root).sum()
        for p, place in enumerate((part_boxes[:, 1::-1] / 4).astype(int)):
            dy, dx = place - 2 * root - component.anchors[p]
            total += (reference.window(fine, *place, 3, 2) * component.parts[p]).sum()
            total -= component.deformations[p] @ (dx * dx, dx, dy * dy, dy)
        assert abs(score - total) < 1e-4


def test_max_candidates_keeps_the_best_windows(photo, rng):
    detector = random_detector(hf.HOG(), rng)
    everything = detector.detect(photo, -1e9, overlap=1)
    best = detector.detect(photo, -1e9, overlap=1, max_candidates=50)
    assert_same_detections(best, everything[:50])


def test_an_image_smaller_than_the_root_has_no_detections(rng):
    detector = random_detector(hf.HOG(), rng, shapes=[(6, 6)])
    for shape in [(1, 1), (47, 200), (200, 40)]:
        found = detector.detect(rng.random(shape), -np.inf)
        assert (found.boxes.shape, found.part_boxes.shape) == ((0, 4), (0, 2, 4))
    assert len(detector.detect(rng.random((48, 48)), -np.inf))


def test_min_size_finds_objects_smaller_than_the_root(detector, rng):
    scene = make_scene(rng, ["ring"], sizes=(26, 28))
    overlaps = [
        box_ops.box_iou(detector.detect(scene, min_size=size).boxes, scene.boxes).max(initial=0)
        for size in (None, 24)
    ]
    assert overlaps[0] < 0.5 < overlaps[1]


def test_threads_forks_and_pickles_give_the_same_result(photo, rng):
    detector, image = random_detector(hf.HSC(), rng, threshold=-1), np.tile(photo, (2, 2, 1))
    expected = detector.detect(image, n_jobs=1)
    assert len(expected)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(detector.detect, [image] * 4):
            assert_same_detections(found, expected)
    assert_same_detections(pickle.loads(pickle.dumps(detector)).detect(image, n_jobs=3), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_same_detections(pool.apply(detector.detect, (image,)), expected)


def test_detect_many_shares_a_pyramid_among_equal_features(photo, rng, monkeypatch):
    detectors = {n: random_detector(hf.HOG(), rng, n, threshold=-1) for n in (2, 0)}
    extract, calls = hf.HOG.extract, []
    monkeypatch.setattr(hf.HOG, "extract", lambda *args: calls.append(1) or extract(*args))
    alone = {n: detector.detect(photo) for n, detector in detectors.items()}
    separately = len(calls)
    (together,) = hf.detect_many(detectors, [photo])
    assert len(calls) - separately == separately / 2
    for n in detectors:
        assert_same_detections(together[n], alone[n])


def test_detectors_that_share_tiles_find_what_they_find_alone(photo, rng):
    shapes = {"small": [(3, 4)], "tall": [(9, 2), (4, 4)], "wide": [(2, 11)]}
    detectors = {name: random_detector(hf.HOG(), rng, shapes=s) for name, s in shapes.items()}
    (together,) = hf.detect_many(detectors, [photo], threshold=-np.inf, overlap=1)
    for name, detector in detectors.items():
        assert_same_detections(together[name], detector.detect(photo, -np.inf, overlap=1))


@pytest.mark.parametrize("predicts", [False, True])
def test_leaving_out_part_boxes_changes_nothing_else(photo, rng, predicts):
    detector = random_detector(hf.HOG(), rng, threshold=-1)
    if predicts:
        first = replace(detector.components[0], box_regression=rng.normal(0, 0.1, (7, 4)))
        detector = replace(detector, components=[first, *detector.components[1:]])
    (bare,), whole = (
        hf.detect_many({"": detector}, [photo], part_boxes=False),
        detector.detect(photo),
    )
    assert len(whole)
    assert_same_detections(bare[""], replace(whole, part_boxes=whole.part_boxes[:, :0]))


def test_a_batch_keeps_its_other_results_past_an_unreadable_image(detector, unseen, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    images = [unseen[0], tmp_path / "broken.jpg", unseen[1]]
    with pytest.warns(RuntimeWarning, match=r"broken\.jpg"):
        first, failed, last = hf.detect_many({"ring": detector}, images)
    assert len(first["ring"]) == len(last["ring"]) == 1
    with pytest.raises(ValueError, match=r"broken\.jpg"):
        failed["ring"]


def test_a_single_image_is_not_taken_for_a_batch(detector, photo):
    for single in (photo, photo[..., 0], "photo.jpg"):
        with pytest.raises(ValueError, match="not a single one"):
            hf.detect_many({"ring": detector}, single)


def test_a_detector_cannot_be_changed(detector):
    with pytest.raises(AttributeError):
        detector.threshold = 0
    with pytest.raises(ValueError, match="read-only"):
        detector.components[0].root[0] = 0
