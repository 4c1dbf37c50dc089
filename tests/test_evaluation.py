import csv
import tarfile

import numpy as np
import pytest

import hscfeat as hf
from hscfeat.evaluation import PrecisionRecall, cross_validate, evaluate_detections, validation

BOX = (0, 0, 10, 10)
FAR = (50, 50, 60, 60)


def evaluate(found, boxes, **flags):
    detections = hf.Detections(found, -np.arange(len(found)))
    return evaluate_detections([detections], [hf.AnnotatedImage("a.png", boxes, "x", **flags)], "x")


def test_ap_matches_the_voc2007_results_of_all_classes(data, tmp_path):
    folder = data / "voc2007-evaluation"
    with tarfile.open(folder / "test-annotations.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    test = hf.datasets.load_voc(tmp_path, "test")
    rows = list(csv.DictReader((folder / "expected_ap.csv").read_text().splitlines()))
    assert (len(test), len(rows)) == (4952, 20)
    for row in rows:
        found = hf.datasets.read_voc_results(folder / f"comp4_det_test_{row['class']}.txt", test)
        result = evaluate_detections(found, test, row["class"])
        assert result.ap_voc2007 == pytest.approx(float(row["ap_exact_tenths"]), abs=1e-6)


def test_a_second_hit_is_false():
    result = evaluate([BOX, BOX, FAR], [BOX, FAR])
    assert result.precision.tolist() == [1, 1 / 2, 2 / 3]
    assert result.recall.tolist() == [0.5, 0.5, 1]
    assert result.ap_area == pytest.approx((1 + 2 / 3) / 2)
    assert result.ap_voc2007 == pytest.approx((6 + 5 * 2 / 3) / 11)


def test_hits_on_a_difficult_box_count_neither_way():
    assert evaluate([BOX, BOX, FAR], [BOX, FAR], difficult=[1, 0]).correct.tolist() == [True]


def test_detections_inside_a_crowd_count_neither_way():
    result = evaluate(
        [(20, 20, 25, 25), BOX, (90, 90, 99, 99)], [(0, 0, 40, 40), BOX], crowd=[1, 0]
    )
    assert (result.correct.tolist(), result.n_objects) == ([True, False], 1)


def test_an_overlap_of_exactly_half_matches():
    assert evaluate([(0, 0, 10, 5)], [BOX]).ap_voc2007 == 1
    assert evaluate([(0, 0, 10, 4.99)], [BOX]).ap_voc2007 == 0


def test_a_recall_of_exactly_three_tenths_counts():
    boxes = [(20 * i, 0, 20 * i + 10, 10) for i in range(10)]
    assert evaluate(boxes[:3], boxes).ap_voc2007 == pytest.approx(4 / 11)


def test_no_detections_give_zero_and_no_boxes_give_nan():
    missed, empty = evaluate([], [BOX]), evaluate([BOX], [])
    assert missed.ap_voc2007 == missed.ap_area == 0
    assert np.isnan([empty.ap_voc2007, empty.ap_area]).all()


def test_thresholds_for_the_best_f1_and_for_a_precision():
    curve = PrecisionRecall(np.arange(6.0, 0, -1), np.array([1, 0, 1, 1, 0, 0], bool), 3)
    assert curve.threshold_for() == 2.5
    assert curve.threshold_for(precision=0.9) == 5.5
    with pytest.raises(ValueError, match=r"the highest is 0\.50"):
        PrecisionRecall(np.array([2.0, 1]), np.array([False, True]), 1).threshold_for(0.9)


def test_refusals(unseen):
    with pytest.raises(ValueError, match="1 results for 8 images"):
        evaluate_detections([hf.Detections()], unseen, "ring")
    with pytest.raises(ValueError, match="'cross', 'ring'"):
        evaluate_detections([hf.Detections()] * 8, unseen, "rings")


def test_cross_validation_keeps_groups_together_and_unseen(scenes, monkeypatch):
    seen, train = [], validation.train_detector
    monkeypatch.setattr(
        validation,
        "train_detector",
        lambda images, *args, **options: (
            seen.append({image.name for image in [*images, *options["negatives"]]})
            or train(images, *args, **options)
        ),
    )
    options = {"features": hf.HOG(), "n_parts": 0, "passes": 1, "negatives": scenes, "n_jobs": 1}
    result = cross_validate(scenes, "ring", 3, groups=np.arange(12) // 2, **options)
    assert np.bincount(result.folds).tolist() == [4, 4, 4]
    np.testing.assert_array_equal(result.folds[::2], result.folds[1::2])
    for fold, names in enumerate(seen):
        assert names == {f"scene{i}" for i in np.flatnonzero(result.folds != fold)}
    assert (result.curve.n_objects, len(result.fold_curves)) == (12, 3)
    assert result.curve.ap_area > 0.9
    with pytest.raises(ValueError, match="only 2 groups"):
        cross_validate(scenes, "ring", 3, groups=np.arange(12) % 2)
