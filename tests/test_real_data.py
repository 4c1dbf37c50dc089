from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import hscfeat as hf
from hscfeat.datasets import box_iou


@pytest.fixture(scope="module")
def bicycles(data):
    test = hf.datasets.load_voc(data / "voc2007-mini", "test")
    with_one = [image for image in test if "bicycle" in image.labels]
    return with_one[:50] + [image for image in test if "bicycle" not in image.labels][:20]


def test_every_released_model_imports(data):
    paths = sorted(data.glob("dpm-models/*/*.mat"))
    assert len(paths) == 23
    for path in paths:
        detector = hf.load_dpm_release(path)
        assert detector.n_parts == 8
        assert path.name.endswith(f"{detector.label}_final.mat")
        left, right = detector.components[:2]
        mirrored = left.root[:, ::-1, [*hf.HOG.mirror_permutation, 31]]
        np.testing.assert_allclose(right.root, mirrored, atol=1e-6)
        np.testing.assert_allclose(right.deformations, left.deformations * (1, -1, 1, 1))


@pytest.mark.slow
def test_released_models_find_bicycles(data, bicycles):
    detectors = {
        release: hf.load_dpm_release(data / f"dpm-models/{release}/bicycle_final.mat")
        for release in ("release4", "release5")
    }
    for result in hf.evaluation.evaluate_detectors(detectors, bicycles).values():
        assert result.ap_area > 0.65


def test_other_grammars_and_other_files_are_refused(data, tmp_path):
    path = data / "dpm-models/release4/inriaperson_final.mat"
    model = loadmat(path)["model"]
    model[0, 0]["rules"][0, 8][0, 0]["type"][0] = "S"
    savemat(tmp_path / "grammar.mat", {"model": model})
    with pytest.raises(ValueError, match=r"grammar\.mat: it is a grammar with choices"):
        hf.load_dpm_release(tmp_path / "grammar.mat")
    with pytest.raises(ValueError, match="no model of release 4 or 5"):
        hf.load_dpm_release(data / "weizmann/classification_masks.mat")


@pytest.mark.slow
def test_a_small_part_model_from_boxes_alone(data, bicycles):
    train = hf.datasets.load_voc(data / "voc2007-mini", "trainval")[:160]
    options = {"n_components": 2, "n_parts": 4, "jitter": 1, "validate": False}
    detector = hf.train_detector(train, "bicycle", **options)
    assert (len(detector.components), detector.features.n_channels) == (4, 131)
    assert hf.evaluation.evaluate_detector(detector, bicycles).ap_area > 0.5


@pytest.mark.slow
def test_the_bundled_model_finds_pedestrians(data):
    detector, found, tall = hf.load_pretrained("pedestrian"), 0, 0
    for image in hf.datasets.load_voc(data / "voc2007-mini", "test"):
        boxes = image.boxes[image.has_label("person") & ~image.difficult]
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        if len(upright := boxes[(height > 2.5 * width) & (height > 110)]):
            overlaps = box_iou(upright, detector.detect(image).boxes)
            found, tall = found + (overlaps.max(axis=1, initial=0) > 0.5).sum(), tall + len(upright)
    assert found > 0.2 * tall > 3  # many of these people are hidden in part, or on bicycles


@pytest.mark.slow
def test_the_bundled_voc_models_find_their_classes(data):
    paths = sorted(Path(hf.models.__file__).parent.glob("voc-*.npz"))
    assert len(paths) == 7
    assert sum(path.stat().st_size for path in paths) < 8e6
    images = hf.datasets.load_voc(data / "voc2007-mini", "test")
    for path in paths:
        detector = hf.load_pretrained(path.stem)
        assert path.stem == f"voc-{detector.label}"
        holders = [i for i in images if (i.has_label(detector.label) & ~i.difficult).any()]
        assert hf.evaluation.evaluate_detector(detector, holders[:8]).ap_area > 0.2
