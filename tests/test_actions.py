from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from movies import make_clip, write_video
from scenes import make_scene
from sklearn.base import clone
from sklearn.svm import SVC

import hscfeat as hf
from hscfeat.actions import person_windows, vector_fields
from hscfeat.actions.svm import RbfSvm
from hscfeat.datasets.boxes import centres
from hscfeat.evaluation import compare_actions, evaluate_actions

CLIPS = [make_clip(action, actor, 6) for actor in range(3) for action in ("walk", "rise")]


@pytest.fixture(scope="module")
def classifier():
    return hf.ActionClassifier(n_components=4, n_dimensions=10).fit(CLIPS)


@pytest.mark.parametrize("method", ["boxes", "masks", "background"])
def test_windows_follow_the_person(method):
    clip = make_clip("walk", n_frames=30)
    given = {"boxes": clip.boxes, "masks": clip.video > 150}
    windows = person_windows(hf.Clip(clip.video, **{k: v for k, v in given.items() if k == method}))
    assert windows.method == method
    np.testing.assert_allclose(centres(windows.boxes), centres(clip.boxes), atol=2)
    assert windows.crop(9)[60:68, 60:68].mean() > 150 > windows.crop(9)[:8].max()


def test_windows_from_a_detector(detector, rng):
    scenes = [make_scene(rng, ["ring"]) for _ in range(2)]
    for scene in scenes:
        windows = person_windows([scene.read()] * 2, detector)
        np.testing.assert_allclose(
            centres(windows.boxes), centres(scene.boxes).repeat(2, 0), atol=7
        )


def test_a_moving_camera_or_a_still_scene_takes_the_whole_frame(rng):
    for frames in (rng.random((5, 40, 60)), make_clip("stand").video):
        assert person_windows(frames).method == "frame"
        with pytest.raises(ValueError, match="no person was found"):
            person_windows(frames, "background")


def test_a_lost_person_is_interpolated_and_the_edge_is_padded():
    clip = make_clip("walk", start=(0, 50))
    gappy = clip.boxes.copy()
    gappy[4], gappy[5] = np.nan, 0
    windows = person_windows(replace(clip, boxes=gappy))
    np.testing.assert_allclose(windows.boxes, person_windows(clip).boxes)
    field = vector_fields(windows, "gradient", [0])[0]
    assert not field[:, :40].any()
    assert field[:, 50:].any()


@pytest.mark.parametrize("fps", [12.5, 25, 50])
def test_flow_is_measured_over_equal_time_steps(fps):
    windows = person_windows(make_clip("walk", fps=fps))
    expected = 2 * 128 / (windows.boxes[2, 2] - windows.boxes[2, 0])
    on_body = vector_fields(windows, "flow", [2])[0, 44:84, 58:70].mean(axis=(0, 1))
    np.testing.assert_allclose(on_body, (expected, 0), atol=0.15 * expected)


def test_still_video_gives_exact_zeros_and_one_frame_has_no_flow(classifier):
    for each in (classifier, hf.ActionClassifier("hog").fit_descriptors(CLIPS)):
        described = each.describe([make_clip("stand"), np.full((3, 30, 30), 0.4)])
        assert not any(part.any() for part in [*described["flow"], described["gradient"][1]])
        assert described["gradient"][0].any()
    with pytest.raises(ValueError, match="needs two frames"):
        classifier.predict([make_clip("walk", n_frames=1)])


@pytest.mark.parametrize("n_bins", [5, 8, 24])
def test_block_histograms_equal_their_definition(rng, n_bins):
    field = rng.normal(0, 50, (43, 50, 2))
    angles = np.arange(n_bins) * 2 * np.pi / n_bins
    bins = (field @ [np.cos(angles), np.sin(angles)]).argmax(axis=-1)
    votes = np.eye(n_bins)[bins] * np.linalg.norm(field, axis=-1, keepdims=True)
    blocks = hf.BlockHistograms(n_bins).describe(field[None])[0]
    assert blocks.shape == (4, 5, n_bins)
    for row, column in np.ndindex(4, 5):
        total = votes[8 * row : 8 * row + 16, 8 * column : 8 * column + 16].sum(axis=(0, 1))
        np.testing.assert_allclose(blocks[row, column], total / np.linalg.norm(total), atol=1e-5)


def test_an_activation_counts_at_its_patterns_centre():
    vnmf = hf.VNMF(2, 16)
    vnmf.components_ = np.zeros((2, 1, 16, 16), np.float32)
    vnmf.components_[0, 0, 8, :] = vnmf.components_[1, 0, :, 8] = 0.25
    field = np.zeros((1, 128, 128, 2))
    field[0, 36:52, 100] = 99
    counted = np.argwhere(hf.VNMFBlocks(vnmf).describe(field)[0])
    assert counted.tolist() == [[4, 11, 1], [4, 12, 1], [5, 11, 1], [5, 12, 1]]


def test_descriptors_of_a_still_image(classifier, photo):
    for descriptor in (classifier.descriptors_["gradient"], hf.BlockHistograms(4)):
        blocks = descriptor(photo[:128, :128])
        assert blocks.shape == (15, 15, 4)
        assert blocks.any(axis=-1).mean() > 0.5


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_stored_svm_predicts_as_scikit_learn(rng, n_classes):
    classes = np.arange(60) % n_classes
    samples, others = rng.normal(size=(60, 3)) + classes[:, None] / 2, rng.normal(1, 2, (300, 3))
    svm = RbfSvm.fit(samples, classes, C=3)
    expected = SVC(C=3, gamma=svm.gamma).fit(samples, classes).predict(others)
    np.testing.assert_array_equal(svm.predict(others), expected)


def test_from_bare_video_files_to_labels_after_saving(classifier, tmp_path):
    classifier.save(tmp_path / "actions.npz")
    loaded = hf.load(tmp_path / "actions.npz")
    new = [make_clip(action, 7, 20) for action in ("rise", "walk")]
    paths = [write_video(tmp_path / f"{clip.name}.mp4", clip.video) for clip in new]
    assert loaded.predict(paths).tolist() == ["rise", "walk"]
    assert loaded.score(new) == 1
    for kind, clips in loaded.describe(new).items():
        np.testing.assert_array_equal(clips[0], classifier.describe(new)[kind][0])


def test_own_flow_arrays_and_integer_labels(tmp_path):
    def flow(first, second):
        change = second.astype(float) - first
        return -np.stack(np.gradient(first.astype(float))[::-1], -1) * change[..., None] / 100

    own = hf.ActionClassifier("hog", ["flow"], n_dimensions=None, flow=flow, locate="frame")
    own.fit([clip.video for clip in CLIPS], [3, 7] * 3).save(tmp_path / "own.npz")
    assert hf.load(tmp_path / "own.npz", flow=flow).predict(CLIPS[:2]).tolist() == [3, 7]
    with pytest.raises(ValueError, match="flow="):
        hf.load(tmp_path / "own.npz")


def test_a_fold_predicts_as_a_classifier_trained_without_it(rng):
    labels = rng.permutation(["a", "b", "c"] * 4)
    clips = [replace(make_clip("walk", n, 3), label=labels[n], actor=str(n % 3)) for n in range(12)]
    classifier = hf.ActionClassifier("hog", n_dimensions=5)
    report = evaluate_actions(classifier, clips)
    fitted = clone(classifier).fit([clip for clip in clips if clip.actor != "0"])
    np.testing.assert_array_equal(report.predictions[::3], fitted.predict(clips[::3]))
    assert report.confusion.sum(axis=1).tolist() == [4, 4, 4]
    assert report.accuracy == np.trace(report.confusion) / 12 < 0.8  # the labels mean nothing


def test_patterns_per_fold_never_see_the_held_out_clips(monkeypatch):
    fit, seen = hf.ActionClassifier.fit_descriptors, []

    def spy(self, clips):
        seen.append({clip.actor for clip in clips})
        return fit(self, clips)

    monkeypatch.setattr(hf.ActionClassifier, "fit_descriptors", spy)
    variants = {"flow": {"inputs": ["flow"]}, "raw": {"n_dimensions": None}}
    reports = compare_actions(hf.ActionClassifier("hog"), CLIPS, variants, patterns_per_fold=True)
    assert seen == [{"actor1", "actor2"}, {"actor0", "actor2"}, {"actor0", "actor1"}]
    assert reports["flow"].accuracy == 1


def test_refusals():
    classifier = hf.ActionClassifier("hog")
    with pytest.raises(ValueError, match="6 clips have no actor"):
        evaluate_actions(classifier, [replace(clip, actor=None) for clip in CLIPS])
    with pytest.raises(ValueError, match="no label"):
        classifier.fit([clip.video for clip in CLIPS])
    with pytest.raises(ValueError, match="two classes"):
        classifier.fit(CLIPS[::2])
    with pytest.raises(ValueError, match="each of inputs"):
        hf.ActionClassifier(inputs=["depth"]).fit(CLIPS)


def test_figures(classifier):
    vnmf, frame = classifier.descriptors_["flow"].vnmf, np.zeros((4, 40, 40), np.float32)
    frame[:, 10:26, 4:20] = vnmf.components_[2] * 3
    assert hf.plot.patterns(vnmf).images[0].get_array().shape == (16, 4 * 17 - 1, 3)
    assert hf.plot.activations(vnmf, frame).collections[0].get_offsets().tolist() == [[12, 18]]
    pair = hf.plot.reconstruction(vnmf, frame).images[0].get_array()
    np.testing.assert_allclose(pair[:, :40], pair[:, 41:], atol=0.1)
    assert len(hf.plot.windows(person_windows(CLIPS[0]), 4).axes) == 8
    report = hf.evaluation.ActionReport(np.array(["$\\a{$", "b", "b"]), np.array(["b"] * 3))
    ax = hf.plot.confusion(report)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["1", "2"]
    pyplot.close("all")
