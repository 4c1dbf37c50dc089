"""Stage 1: a square window around the person in each frame."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import ndimage

from .. import _checks
from ..datasets import boxes as box_ops
from ..datasets.clips import Clip, as_clip
from ..datasets.images import resample
from ..datasets.video import Video, VideoLike
from ..detection import Detector, detect_many

Locator: TypeAlias = str | Detector

WINDOW_SIZE = 128
_MARGIN = 1.3  # the window's side over the person's larger one
_FOREGROUND_LEVEL = 25
_MAX_FOREGROUND = 0.25  # more of the frame changes only when the camera moves


@dataclass(frozen=True, eq=False)
class PersonWindows:
    """Where the person is in each frame of a video.

    Attributes
    ----------
    video : Video
    boxes : ndarray of shape (n, 4)
        Square windows in the pixels of ``video.frames``, for its first n frames.
    method : str
        How the person was located.
    name : str
    """

    video: Video
    boxes: np.ndarray
    method: str
    name: str = ""

    def __len__(self) -> int:
        return len(self.boxes)

    def crop(self, window: int, frame: int | None = None) -> np.ndarray:
        """Cut a window, from its own frame or another, to (128, 128) float32 in 0..255.

        Past the frame's edge, the border is repeated.
        """
        x0, y0, x1, _ = self.boxes[window]
        pixels = self.video.frames[window if frame is None else frame].astype(np.float32)
        step = (x1 - x0) / WINDOW_SIZE
        return resample(pixels[None], (WINDOW_SIZE, WINDOW_SIZE), (step, step), (y0, x0))[0]

    def outside(self, window: int) -> tuple[np.ndarray, np.ndarray]:
        """Mark the rows and the columns of a window that lie past the frame's edge."""
        x0, y0, x1, _ = self.boxes[window]
        offsets = (np.arange(WINDOW_SIZE) + 0.5) * (x1 - x0) / WINDOW_SIZE
        height, width = self.video.frames.shape[1:]
        return np.abs(y0 + offsets - height / 2) > height / 2, np.abs(
            x0 + offsets - width / 2
        ) > width / 2


def _bounds(mask: np.ndarray) -> list[int]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1] if len(rows) else [0] * 4


def _subtract_background(frames: np.ndarray) -> np.ndarray:
    """Boxes of what differs from the median frame. None has an area if the camera moves."""
    step = max(frames.shape[1] // 120, 1)
    small = frames[:, ::step, ::step]
    background = np.median(small[:: max(len(small) // 50, 1)], axis=0).astype(np.int16)
    boxes, shares = [], []
    for frame in small:
        changed = np.abs(frame - background) > _FOREGROUND_LEVEL
        shares.append(changed.mean())
        changed = ndimage.uniform_filter(changed.astype(np.float32), 3) > 0.5
        # Limbs come apart from the body, so near blobs count as one, and so do other large ones.
        blobs = ndimage.label(ndimage.maximum_filter(changed, 7))[0] * changed
        areas = np.bincount(blobs.ravel())
        areas[0] = 0
        boxes.append(_bounds((areas >= max(areas.max() / 3, 12))[blobs]))
    return np.array(boxes, float) * step * (np.median(shares) < _MAX_FOREGROUND)


def _detect(detector: Detector, frames: np.ndarray) -> np.ndarray:
    """The best detection in each frame, favouring one that follows on from the last."""
    boxes, last = np.zeros((len(frames), 4)), np.zeros((1, 4))
    for box, result in zip(boxes, detect_many({"": detector}, frames, n_jobs=1), strict=True):
        if len(found := result[""]):
            box[:] = found.boxes[(found.scores + box_ops.box_iou(last, found.boxes)[0]).argmax()]
            last = box[None]
    return boxes


def _steady_windows(boxes: np.ndarray, times: np.ndarray, min_side: float) -> np.ndarray:
    """Squares that follow the boxes across gaps, at a size that changes slowly."""
    seen = box_ops.areas(boxes) > 0
    filled = np.stack([np.interp(times, times[seen], edge[seen]) for edge in boxes.T], axis=1)
    rate = (len(times) - 1) / (np.ptp(times) or 1)
    sides = ndimage.median_filter(box_ops.sizes(filled).max(axis=1), 5, mode="nearest")
    sides = ndimage.maximum_filter1d(sides, int(4 * rate) + 1, mode="nearest")
    sides = ndimage.uniform_filter1d(sides, int(2 * rate) + 1, mode="nearest")
    half = np.maximum(_MARGIN * sides, min_side)[:, None] / 2
    centres = ndimage.uniform_filter1d(box_ops.centres(filled), 3, axis=0, mode="nearest")
    return np.hstack([centres - half, centres + half])


def check_locator(locate: Locator) -> None:
    if not isinstance(locate, Detector):
        _checks.choice("locate", locate, "auto", "boxes", "masks", "background", "frame")


def person_windows(clip: Clip | VideoLike, locate: Locator = "auto") -> PersonWindows:
    """Centre a window on the person in each frame.

    Parameters
    ----------
    clip : Clip, path or array of frames
    locate : {"auto", "boxes", "masks", "background", "frame"} or Detector
        The clip's own boxes or masks; background subtraction, for a fixed camera; the whole frame;
        or a detector. ``"auto"`` takes the first of the four that the clip allows.

    Returns
    -------
    PersonWindows
    """
    check_locator(locate)
    clip = as_clip(clip)
    video, name = clip.read(), clip.name or "the clip"
    height, width = video.frames.shape[1:]
    method = "detector" if isinstance(locate, Detector) else locate
    if method == "auto":
        own = [kind for kind in ("boxes", "masks") if getattr(clip, kind) is not None]
        method = [*own, "background"][0]
    if isinstance(locate, Detector):
        boxes = _detect(locate, video.frames)
    elif method == "background":
        boxes = _subtract_background(video.frames)
    elif method == "frame":
        boxes = np.zeros((0, 4))
    elif (given := getattr(clip, method)) is None:
        raise ValueError(f"locate is {method!r}, but {name} has none")
    else:
        kept = np.asarray(given)[video.indices[video.indices < len(given)]]
        if method == "boxes":
            boxes = box_ops.clip(kept / video.shrink, (height, width))
        else:
            scale = np.tile([width / kept.shape[2], height / kept.shape[1]], 2)
            boxes = np.reshape([_bounds(mask) for mask in kept], (-1, 4)) * scale

    if box_ops.areas(boxes).any():
        # Of someone who stays in place, only the moving limbs differ from the background.
        min_side = 0.5 * min(height, width) if method == "background" else 8
        windows = _steady_windows(boxes, video.times[: len(boxes)], min_side)
        return PersonWindows(video, windows, method, name)
    if method != "frame" and (locate, method) != ("auto", "background"):
        raise ValueError(f"no person was found in {name} by its {method}; try locate='frame'")
    centre, half = np.array([width, height]) / 2, max(height, width) / 2
    whole = np.tile(np.r_[centre - half, centre + half], (len(video.frames), 1))
    return PersonWindows(video, whole, "frame", name)
