"""Labelled clips, and loaders for Weizmann, UCF Sports and a folder for each class."""

import os
import re
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

import numpy as np

from .. import _checks
from .._archive import PathLike
from .files import IMAGE_SUFFIXES, blaming, child, existing_folder, folded, list_files, read_lines
from .video import FRAME_RATE, VIDEO_SUFFIXES, Video, VideoLike, read_video


@dataclass(frozen=True, eq=False)
class Clip:
    """A video of one action, read on demand.

    Parameters
    ----------
    video : path, sequence of images, or ndarray of shape (n, height, width[, channels])
    label : str, optional
    actor : str, optional
    name : str, optional
        By default, the file's stem.
    boxes : array-like of shape (n, 4), optional
        The person in each frame. A row of NaN, or an empty box, is filled from its neighbours.
    masks : array-like of shape (n, height, width), optional
        The person's silhouette. With fewer boxes or masks than frames, the later frames are unused.
    fps : float
        The frame rate of frames that do not come from a video file.
    """

    video: VideoLike = field(repr=False)
    label: str | None = None
    actor: str | None = None
    _: KW_ONLY
    name: str = ""
    boxes: np.ndarray | None = field(default=None, repr=False)
    masks: np.ndarray | None = field(default=None, repr=False)
    fps: float = field(default=FRAME_RATE, repr=False)

    def __post_init__(self) -> None:
        _checks.number("fps", self.fps, 0.1, 10_000)
        if not self.name and isinstance(self.video, str | os.PathLike):
            _checks.settle(self, name=Path(self.video).stem)
        if self.boxes is not None:
            lost_as_empty = np.where(
                np.isnan(self.boxes).any(axis=-1, keepdims=True), 0, self.boxes
            )
            _checks.settle(
                self, boxes=_checks.frozen_array("boxes", lost_as_empty, (None, 4), float)
            )
        if self.masks is not None and np.ndim(self.masks) != 3:
            raise ValueError(
                f"masks must have shape (n, height, width), not {np.shape(self.masks)}"
            )

    def read(self) -> Video:
        """Read the frames, as `read_video` does."""
        return read_video(self.video, self.fps)


def as_clip(video: Clip | VideoLike) -> Clip:
    return video if isinstance(video, Clip) else Clip(video)


def _natural_order(path: Path) -> list[int | str]:
    """So that frame 10 follows frame 9."""
    return [int(run) if n % 2 else run for n, run in enumerate(re.split(r"(\d+)", path.name))]


def _frames_in(folder: Path) -> list[Path]:
    return sorted(list_files(folder, IMAGE_SUFFIXES), key=_natural_order)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith("."))


def _some(clips: list[Clip], root: PathLike, layout: str) -> list[Clip]:
    if not clips:
        raise FileNotFoundError(f"there are no clips in {root}; expected {layout}")
    return clips


def load_clips(root: PathLike, actor_pattern: str | None = None) -> list[Clip]:
    """Load your own clips, from a folder for each class.

    Parameters
    ----------
    root : path
        Each of its folders names a class, and holds video files or folders of numbered frames.
    actor_pattern : str, optional
        A regular expression whose first group finds the actor in a clip's name, such as
        ``"(.+?)_"`` for ``anna_3.mp4``.

    Returns
    -------
    list of Clip
    """
    clips = []
    for folder in _subfolders(existing_folder(root)):
        videos: list[tuple[str, VideoLike]] = [
            (path.stem, path) for path in list_files(folder, VIDEO_SUFFIXES, deep=True)
        ]
        videos += [
            (inner.name, frames)
            for inner in _subfolders(folder)
            if (frames := _frames_in(inner)) and not list_files(inner, VIDEO_SUFFIXES)
        ]
        for name, video in videos:
            found = re.search(actor_pattern, name) if actor_pattern else None
            if actor_pattern and not (found and found.groups()):
                raise ValueError(f"no group of actor_pattern {actor_pattern!r} matches {name!r}")
            clips.append(Clip(video, folder.name, found[1] if found else None, name=name))
    return _some(clips, root, "a folder of videos for each class")


def load_weizmann(root: PathLike, source: str = "video") -> list[Clip]:
    """Load the Weizmann actions (Blank et al., 2005).

    Parameters
    ----------
    root : path
        Holds ``ACTOR_ACTION.avi`` files at any depth, ``classification_masks.mat``, or both.
    source : {"video", "masks"}
        The videos that are there, located by their masks if there are any; or the silhouettes
        themselves as frames.

    Returns
    -------
    list of Clip
    """
    _checks.choice("source", source, "video", "masks")
    masks_file, masks = child(existing_folder(root), "classification_masks.mat"), {}
    if source == "masks" or masks_file.is_file():
        from scipy.io import loadmat

        with masks_file.open("rb") as file:
            table = loadmat(file, variable_names=["original_masks"])["original_masks"]
        masks = {name: np.moveaxis(table[name][0, 0] > 0, -1, 0) for name in table.dtype.names}
    videos: dict[str, VideoLike] = dict(masks)
    if source == "video":
        videos = {folded(path.stem): path for path in list_files(Path(root), {".avi"}, deep=True)}
    clips = []
    for name, video in sorted(videos.items()):
        # A trailing digit numbers a take, except in the classes wave1 and wave2.
        if not (parts := re.fullmatch(r"([a-z]+)_(wave[12]|[a-z]+)\d?", name)):
            raise ValueError(f"{name}.avi in {root} is not named ACTOR_ACTION")
        clips.append(Clip(video, parts[2], parts[1], name=name, masks=masks.get(name)))
    return _some(clips, root, "files such as daria_walk.avi")


def _ucf_box(path: Path) -> list[float]:
    """A file holds x, y, width and height, then a label that is often wrong."""
    fields = [field for _, line in read_lines(path) for field in line.split()][:4]
    with blaming(path):
        x, y, width, height = map(float, fields or "0000")
    return [x, y, x + width, y + height]


def load_ucf_sports(root: PathLike) -> list[Clip]:
    """Load UCF Sports (Rodriguez et al., 2008), whose 13 folders make 10 classes.

    Parameters
    ----------
    root : path
        Holds ``Diving-Side/001`` and so on. A clip has numbered frames or a video, and may have a
        ``gt`` folder of person boxes.

    Returns
    -------
    list of Clip
    """
    clips = []
    for view in _subfolders(existing_folder(root)):
        label = re.sub(r"-(Back|Front|Side)$", "", view.name)
        for folder in _subfolders(view):
            box_files = sorted(list_files(child(folder, "gt"), {".txt"}), key=_natural_order)
            boxes = {path.name.split(".")[0]: _ucf_box(path) for path in box_files}
            frames, videos = _frames_in(folder), list_files(folder, VIDEO_SUFFIXES)
            if not frames and not videos:
                raise FileNotFoundError(f"{folder} has neither frames nor a video")
            rows = list(boxes.values())
            if any(frame.stem in boxes for frame in frames):
                rows = [boxes.get(frame.stem, [0, 0, 0, 0]) for frame in frames]
            name, located = f"{view.name}/{folder.name}", np.array(rows) if rows else None
            clips.append(Clip(frames or videos[0], label, name=name, boxes=located, fps=10))
    return _some(clips, root, "folders such as Diving-Side/001")
