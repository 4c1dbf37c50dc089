from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scenes import ap, assert_same_detections, make_scene, make_scenes

import hscfeat as hf
from hscfeat.detection import checkpoint, fitting
from hscfeat.detection.layout import facing
from hscfeat.detection.mining import is_background

QUICK = {"features": hf.HOG(), "n_parts": 0, "jitter": 0, "passes": 1, "validate": False}


@pytest.fixture(scope="module")
def part_model(scenes):
    return hf.train_detector(scenes, "ring", **QUICK | {"n_parts": 3, "n_components": 1})


def test_the_default_threshold_finds_the_objects_and_nothing_else(detector, unseen):
    found = [detector.detect(scene) for scene in unseen]
    result = hf.evaluation.evaluate_detections(found, unseen, "ring")
    assert result.at(-np.inf) == (1, 1, 1)


def test_hsc_from_fixed_crops(scenes, unseen, rng):
    crops = []
    for scene in scenes:
        x0, y0, x1, y1 = scene.boxes[0].astype(int)
        box = (0, 0, x1 - x0, y1 - y0)
        crops.append(hf.AnnotatedImage(scene.read()[y0:y1, x0:x1], [box], "ring", complete=False))
    backgrounds = [make_scene(rng, ["cross"]).read() for _ in range(6)]
    detector = hf.train_detector(crops, negatives=backgrounds, root_shape=(6, 6), passes=1)
    assert detector.features == hf.Stacked([hf.HSC(), hf.HOG()], [1, 3])
    assert detector.components[0].shape == (6, 6)
    assert ap(detector, unseen) > 0.9


def test_latent_parts(part_model, unseen):
    assert part_model.detect(unseen[0]).part_boxes.shape == (1, 3, 4)
    assert part_model.components[0].deformations[:, ::2].min() >= np.float32(0.01)
    assert ap(part_model, unseen) > 0.95


@pytest.mark.parametrize("n_parts", [None, 0])
def test_supervised_training_takes_the_teachers_layout(part_model, scenes, unseen, n_parts):
    options = QUICK | {"features": hf.HSC(), "n_parts": n_parts}
    student = hf.train_detector(scenes, "ring", latent_from=part_model, **options)
    ours, theirs = student.components[0], part_model.components[0]
    assert ours.shape == theirs.shape
    np.testing.assert_array_equal(ours.anchors, theirs.anchors[:n_parts])
    assert student.features == (hf.HSC() if n_parts == 0 else hf.HSC(projection="bundled"))
    assert ap(student, unseen) > 0.95


def test_another_dictionary_is_projected_by_its_own_roots(part_model, scenes, unseen, rng):
    features = hf.HSC(hf.HSC().dictionary[:40])
    options = QUICK | {"features": features, "n_parts": None, "part_channels": 20}
    student = hf.train_detector(scenes, "ring", latent_from=part_model, **options)
    assert student.features.projection.shape == (20, 120)
    assert ap(student, unseen) > 0.95


def test_parts_given_by_the_user(scenes, unseen):
    def top_left_and_bottom(boxes):
        corner, size = boxes[:, None, :2], (boxes[:, 2:] - boxes[:, :2])[:, None]
        centres = corner + size * np.array([[0.25, 0.25], [0.5, 0.8]])
        return np.concatenate([centres - size / 6, centres + size / 6], axis=-1)

    given = [
        hf.Detections(s.boxes[:1], [0], part_boxes=top_left_and_bottom(s.boxes[:1])) for s in scenes
    ]
    detector = hf.train_detector(scenes, "ring", latent_from=given, **QUICK | {"n_parts": None})
    plain, mirrored = detector.components
    assert plain.anchors[0, 1] < plain.anchors[1, 1] < mirrored.anchors[0, 1]
    assert plain.anchors[0, 0] < plain.anchors[1, 0]
    assert ap(detector, unseen) > 0.95


def test_classes_trained_together_equal_those_trained_alone(scenes, unseen):
    together = hf.train_detectors(scenes, **QUICK)
    assert list(together) == ["cross", "ring"]
    for label, detector in together.items():
        alone = hf.train_detector(scenes, label, **QUICK)
        assert_same_detections(detector.detect(unseen[0], -2), alone.detect(unseen[0], -2))
        assert ap(detector, unseen) > 0.95


def test_the_result_does_not_depend_on_the_workers(scenes):
    one, three = (hf.train_detector(scenes, "ring", n_jobs=n, **QUICK) for n in (1, 3))
    np.testing.assert_array_equal(one.components[0].root, three.components[0].root)


@pytest.mark.parametrize("stop_after", [2, 30, 55])
def test_a_stopped_run_resumes_to_the_same_model(scenes, tmp_path, monkeypatch, stop_after):
    options = QUICK | {"n_parts": 2, "n_components": 1}
    mine, calls = fitting.Fit._mine_batch, []

    def counted(*args):
        calls.append(1)
        if len(calls) == stop:
            raise KeyboardInterrupt
        mine(*args)

    stop = None
    monkeypatch.setattr(fitting.Fit, "_mine_batch", counted)
    expected, n_batches = hf.train_detector(scenes[:6], "ring", **options), len(calls)
    monkeypatch.setattr(checkpoint, "pause_after", lambda seconds: 0)
    options["checkpoint"], stop = tmp_path / "run.npz", n_batches + n_batches * stop_after // 55
    stop = max(stop, n_batches + 2)
    with pytest.raises(KeyboardInterrupt):
        hf.train_detector(scenes[:6], "ring", **options)
    resumed = hf.train_detector(scenes[:6], "ring", **options)
    assert len(calls) == 2 * n_batches + 1
    np.testing.assert_array_equal(resumed.components[0].parts, expected.components[0].parts)
    with pytest.raises(ValueError, match="not a checkpoint of a run with these images"):
        hf.train_detector(scenes[:5], "ring", **options)


def test_box_prediction_corrects_a_steady_offset(scenes, unseen, detector):
    def widened(scene):
        return replace(scene, boxes=scene.boxes + np.array([0, 0, 10, 0]))

    options = QUICK | {"latent_from": detector, "mirror": False}
    errors = []
    for predict in (False, True):
        student = hf.train_detector(map(widened, scenes), "ring", box_prediction=predict, **options)
        errors.append(
            np.mean([student.detect(s, -1).boxes[0, 2] - widened(s).boxes[0, 2] for s in unseen])
        )
    assert abs(errors[1]) < abs(errors[0]) / 2


def test_facing_parts_left_from_right(rng):
    pattern, truth = rng.random((40, 48)), rng.random(30) < 0.5
    views = [(pattern[:, ::-1] if t else pattern) + rng.random((40, 48)) / 2 for t in truth]
    sides = facing(np.stack([hf.HOG()(view) for view in views]), hf.HOG.mirror_permutation, 0)
    assert len(set(sides == truth)) == 1


def test_windows_on_a_doubtful_box_are_never_negatives():
    windows = np.array([[0, 0, 90, 90], [10, 10, 30, 30], [95, 0, 200, 100.0]])
    box = np.array([[0, 0, 100, 100.0]])
    assert is_background(windows, box, np.array([False])).tolist() == [False, True, True]
    assert is_background(windows, box, np.array([True])).tolist() == [False, False, True]


def test_odd_boxes_are_counted_and_named(scenes, unseen):
    odd = [(0, 0, 771, 61), (300, 300, 400, 400), (5, 5, 6, 6)]
    strip = hf.AnnotatedImage(np.tile(scenes[0].read()[:70] // 8, 4), odd, "ring", name="strip")
    past_edge = hf.AnnotatedImage(
        scenes[1].read()[int(scenes[1].boxes[0, 1]) + 8 :],
        scenes[1].boxes[:1] - (0, scenes[1].boxes[0, 1] + 8) * 2,
        "ring",
    )
    detector = hf.train_detector([*scenes, strip, past_edge], "ring", **QUICK)
    assert detector.report.n_boxes == 13
    assert sorted(tuple(remark.box) for remark in detector.report.skipped) == sorted(odd)
    assert "strip (0, 0, 771, 61): no window" in str(detector.report)
    assert ap(detector, unseen) > 0.95


def test_objects_of_16_pixels_are_enlarged():
    train, test = (make_scenes(8, seed, sizes=(15, 19), shape=(48, 72)) for seed in (0, 1))
    detector = hf.train_detector(train, "ring", **QUICK)
    assert detector.zoom > 3
    assert ap(detector, test) > 0.9


@pytest.mark.parametrize(("n", "n_components"), [(1, 1), (2, 3), (5, None)])
def test_very_few_positives_give_a_working_detector(scenes, unseen, n, n_components):
    detector = hf.train_detector(scenes[:n], "ring", hf.HOG(), n_components=n_components)
    assert (detector.report.held_out is None) == (n == 1)
    assert ap(detector, unseen) > 0.7


def test_large_photographs_are_decoded_twice_and_reported_at_their_own_scale(
    scenes, unseen, tmp_path, monkeypatch
):
    def enlarged(scene):
        path = tmp_path / f"{id(scene)}.bmp"
        Image.fromarray(scene.read().repeat(8, 0).repeat(8, 1)).save(path)
        return replace(scene, image=path, boxes=8 * scene.boxes)

    images, opened, open_image = list(map(enlarged, scenes)), [], Image.open
    images[0] = replace(images[0], boxes=[images[0].boxes[0], (80, 80, 82, 82)], labels="ring")
    monkeypatch.setattr(Image, "open", lambda file: opened.append(file) or open_image(file))
    detector = hf.train_detector(images, "ring", hf.HOG(), n_parts=0, passes=1)
    assert len(opened) <= 2 * len(images) + 2  # two threads may both read one
    assert detector.zoom <= 0.5
    assert [remark.box for remark in detector.report.skipped] == [[80, 80, 82, 82]]
    assert ap(detector, list(map(enlarged, unseen))) > 0.95


def test_a_background_that_offers_no_hard_negative(scenes, unseen):
    detector = hf.train_detector(scenes, "ring", negatives=[np.zeros((99, 99))], **QUICK)
    assert not len(detector.detect(np.zeros((99, 99))))
    assert ap(detector, unseen) > 0.5


def test_the_report_points_at_a_missing_label():
    scenes = make_scenes(15, 2, labels=["ring", "ring"])
    scenes[3] = replace(scenes[3], boxes=scenes[3].boxes[:1], labels="ring", difficult=[], crowd=[])
    report = hf.train_detector(scenes, **QUICK | {"validate": True}).report
    assert report.suspects[0].image == "scene3"
    assert report.held_out.n_objects == 29
    assert 0.8 < report.held_out.ap_area < 1
    assert report.duality_gap <= 0.01


def test_a_copy_takes_another_threshold(detector):
    assert detector.with_threshold(0.5).threshold == 0.5 != detector.threshold
    strict = detector.with_threshold(precision=1).threshold
    assert detector.report.held_out.at(strict)[:2] == (1, 1)


def test_an_unreadable_image_is_named_before_training(scenes, tmp_path, monkeypatch):
    monkeypatch.delattr(fitting.Fit, "place_positives")
    (tmp_path / "cut.png").write_bytes(b"\x89PNG\r\n")
    with pytest.raises(ValueError, match=r"(?s)1 of 13 images.*cut\.png"):
        hf.train_detector([*scenes, hf.AnnotatedImage(tmp_path / "cut.png")], "ring")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "Ring"}, "the labels in the data are: 'cross', 'ring'"),
        ({"label": None}, "name the label"),
        ({"recipe": "best"}, "recipe must be"),
        ({"C": -1}, "C must be"),
        ({"root_shape": (0, 4)}, "root_shape"),
        ({"cache_bytes": 1000}, "raise it to"),
        ({"mine_around_boxes": False}, "or holds the object"),
        ({"negatives": [np.zeros((4, 4))]}, "smaller than the .ring. model"),
        ({"negatives": []}, "no negatives"),
    ],
)
def test_refusals(scenes, options, message):
    with pytest.raises(ValueError, match=message):
        hf.train_detector(scenes, **{"label": "ring"} | QUICK | options)


def test_a_cache_that_cannot_hold_the_support_vectors_is_reported(scenes):
    options = QUICK | {"root_shape": (4, 4), "C": 1e-4, "cache_bytes": 64 * 512}
    with pytest.warns(RuntimeWarning, match="do not all fit in cache_bytes=32768"):
        hf.train_detector(scenes, "ring", **options)


def test_projections_are_the_leading_singular_vectors(detector, photo):
    cells = detector.components[0].root[..., :-1], hf.HOG()(photo)
    bases = hf.model_projection([detector], 4), hf.data_projection(hf.HOG(), [photo], 4)
    for grid, basis in zip(cells, bases, strict=True):
        expected = np.linalg.svd(grid.reshape(-1, 31), full_matrices=False)[2][:4]
        np.testing.assert_allclose(np.abs(basis @ expected.T), np.eye(4), atol=1e-3)
