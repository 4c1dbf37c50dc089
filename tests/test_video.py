import shutil
import sys
import tarfile
from collections import Counter

import numpy as np
import pytest
from movies import make_clip, write_video
from PIL import Image

import hscfeat as hf
from hscfeat.actions import person_windows
from hscfeat.datasets import load_clips, load_ucf_sports, load_weizmann, read_video, video

FRAMES = make_clip("walk", n_frames=30).video


def test_uncompressed_avi_is_read_exactly(tmp_path):
    read = read_video(write_video(tmp_path / "é $1.avi", FRAMES, "rawvideo"))
    np.testing.assert_array_equal(read.frames, FRAMES)
    np.testing.assert_allclose(read.times, np.arange(30) / 25)


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_a_rotated_video_is_read_upright(tmp_path, turns):
    path = write_video(
        tmp_path / "phone.mp4", np.rot90(FRAMES, -turns, (1, 2)), rotation=90 * turns
    )
    assert np.abs(read_video(path).frames - FRAMES.astype(int)).mean() < 3


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cut.avi", {"codec": "rawvideo"}),
        ("cut.avi", {}),
        ("cut.mkv", {}),
        ("cut.mp4", {}),
        ("cut.mp4", {"movflags": "faststart"}),
    ],
)
def test_a_video_cut_short_is_refused_by_name(tmp_path, name, options):
    path = write_video(tmp_path / name, np.concatenate([FRAMES, FRAMES]), **options)
    assert len(read_video(path).frames) == 60
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=name):
        read_video(path)


def test_fast_and_uneven_frames_keep_their_times(tmp_path):
    times = np.r_[np.arange(20) / 100, 0.2 + np.arange(10) / 10]
    read = read_video(write_video(tmp_path / "uneven.mkv", FRAMES, times=times))
    np.testing.assert_allclose(read.times, times[read.indices])
    assert np.diff(read.times).min() >= 0.03
    assert read.indices[-9:].tolist() == list(range(21, 30))


def test_large_frames_are_shrunk_with_their_boxes():
    clip = make_clip("walk", n_frames=2)
    large = hf.Clip(clip.video.repeat(8, 1).repeat(8, 2), boxes=8 * clip.boxes)
    windows = person_windows(large)
    assert windows.video.shrink == 2
    np.testing.assert_allclose(windows.boxes, 4 * person_windows(clip).boxes)


def test_refusals(tmp_path, monkeypatch):
    (tmp_path / "notes.mp4").write_text("no video")
    with pytest.raises(ValueError, match=r"notes\.mp4"):
        read_video(tmp_path / "notes.mp4")
    with pytest.raises(ValueError, match="frame 1 of the clip differs in size"):
        read_video([FRAMES[0], FRAMES[1, :50]])
    with pytest.raises(ValueError, match="frames of 3x50 pixels"):
        read_video(np.zeros((40, 50, 3)))  # one colour image
    monkeypatch.setattr(video, "MAX_FRAMES", 10)
    with pytest.raises(ValueError, match="limit of 10 frames"):
        read_video(FRAMES)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match="pip install av"):
        read_video(tmp_path / "notes.mp4")


def test_a_folder_for_each_class(tmp_path):
    write_video(tmp_path / "high five/anna_1.MP4", FRAMES[:3])
    (tmp_path / "high five/._anna_1.MP4").touch()
    (tmp_path / "walk/ben_2").mkdir(parents=True)
    for n, frame in enumerate(FRAMES[:12]):
        Image.fromarray(frame).save(tmp_path / f"walk/ben_2/frame{n}.png")
    first, second = load_clips(tmp_path, "(.+?)_")
    assert [(c.label, c.actor) for c in (first, second)] == [("high five", "anna"), ("walk", "ben")]
    np.testing.assert_array_equal(second.read().frames, FRAMES[:12])
    with pytest.raises(FileNotFoundError, match="a folder of videos for each class"):
        load_clips(tmp_path / "high five")


def test_weizmann(data, tmp_path):
    clips = load_weizmann(data / "weizmann", "masks")
    labels = Counter(clip.label for clip in clips)
    assert (len(clips), len(labels), len({clip.actor for clip in clips})) == (93, 10, 9)
    assert (labels["run"], labels["wave1"]) == (10, 9)
    shutil.copy(data / "weizmann/classification_masks.mat", tmp_path)
    write_video(tmp_path / "run/lena_run1.avi", np.zeros((52, 144, 180), np.uint8))
    (clip,) = load_weizmann(tmp_path)
    assert (clip.label, clip.actor, len(person_windows(clip))) == ("run", "lena", 28)


def test_ucf_sports_with_its_real_boxes(data, tmp_path):
    with tarfile.open(data / "ucf-sports-boxes.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / "ucf_sports"
    with pytest.raises(FileNotFoundError, match="neither frames nor a video"):
        load_ucf_sports(root)
    Image.new("L", (720, 576)).save(tmp_path / "frame.jpg")
    for path in root.glob("*/*/gt/*.txt"):
        (path.parents[1] / f"{path.name.split('.')[0]}.jpg").hardlink_to(tmp_path / "frame.jpg")
    clips = load_ucf_sports(root)
    labels = Counter(clip.label for clip in clips)
    assert (len(clips), len(labels), labels["Golf-Swing"], labels["Kicking"]) == (150, 10, 18, 20)
    assert clips[0].boxes[0].tolist() == [330, 66, 330 + 195, 66 + 307]
    gappy = next(clip for clip in clips if (clip.boxes[:, 2:] <= clip.boxes[:, :2]).any())
    windows = person_windows(gappy)
    assert len(windows) == len(gappy.video)
    assert np.abs(np.diff(windows.boxes, axis=0)).max() < 60
