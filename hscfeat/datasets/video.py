"""The one place where moving pictures enter: video files, lists of frames and arrays."""

import importlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TypeAlias

import numpy as np

from .images import ImageLike, check_size, read_planes, resample

VideoLike: TypeAlias = str | os.PathLike[str] | np.ndarray | Sequence[ImageLike]

VIDEO_SUFFIXES = frozenset(
    (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")
)
FRAME_RATE = 25.0
MAX_FRAMES = 15_000
MAX_FRAME_PIXELS = 720 * 576
_MIN_FRAME_SIDE = 8


def video_library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            "video and optical flow need the video extra: pip install av opencv-python-headless"
        ) from error


@dataclass(frozen=True, eq=False)
class Video:
    """Grey frames at no more than 25 a second.

    Attributes
    ----------
    frames : ndarray of shape (n, height, width)
        ``uint8``.
    times : ndarray of shape (n,)
        In seconds.
    indices : ndarray of shape (n,)
        The number of each frame in the source.
    shrink : int
        Source pixels on the side of a pixel; above 1 if the frames had more than 720x576.
    """

    frames: np.ndarray
    times: np.ndarray
    indices: np.ndarray
    shrink: int


def _decode(path: str | os.PathLike[str]) -> Iterator[tuple[float, ImageLike]]:
    av = video_library("av")
    # An open file, and no protocol but it, so that a playlist cannot send FFmpeg elsewhere.
    with open(path, "rb") as file:
        try:
            with av.open(file, options={"protocol_whitelist": "none"}) as container:
                if not container.streams.video:
                    raise ValueError("it has no video stream")
                stream = container.streams.video[0]
                check_size(stream.codec_context.height, stream.codec_context.width, "a frame")
                rate, n_packets, n_frames, time = (
                    float(stream.guessed_rate or FRAME_RATE),
                    0,
                    0,
                    0.0,
                )
                for packet in container.demux(stream):
                    if packet.is_corrupt:
                        raise ValueError("it is cut short or damaged")
                    n_packets += packet.size > 0
                    for frame in packet.decode():
                        time = n_frames / rate if frame.time is None else frame.time
                        n_frames += 1
                        yield time, np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
                # Headers promise a count of frames or, failing that, a duration.
                alone = len(container.streams) == 1 and container.duration
                promised = stream.frames / rate or (
                    container.duration / av.time_base if alone else 0
                )
                slack = 0.5 / rate if stream.frames else 0.5
                if n_packets < (stream.frames or np.inf) and time + 1 / rate < promised - slack:
                    raise ValueError(f"it is cut short, after {n_frames} frames")
        except (av.FFmpegError, OSError, ValueError) as error:
            raise ValueError(f"cannot read the video {path}: {error}") from error


def read_video(video: VideoLike, fps: float = FRAME_RATE) -> Video:
    """Read a video upright, as grey frames.

    Parameters
    ----------
    video : path, sequence of images, or ndarray of shape (n, height, width[, channels])
        At most 15,000 frames are kept, which is 10 minutes; a longer video is refused.
    fps : float
        The frame rate of frames that do not come from a video file.

    Returns
    -------
    Video
    """
    timed: Iterable[tuple[float, ImageLike]]
    if isinstance(video, str | os.PathLike):
        what, timed = str(video), _decode(video)
    else:
        what, timed = "the clip", ((n / fps, frame) for n, frame in enumerate(video))
    frames, times, indices, shrink, due = [], [], [], 1, -np.inf
    for index, (time, image) in enumerate(timed):
        if time < due:
            continue
        # Half a step of slack, so that jitter in the time stamps drops no frame.
        due = max(due + 1 / FRAME_RATE, time + 0.51 / FRAME_RATE)
        planes = read_planes(image, color=False)
        if min(planes.shape[1:]) < _MIN_FRAME_SIDE:
            raise ValueError(
                f"{what} has frames of {planes.shape[2]}x{planes.shape[1]} pixels; a clip is "
                f"(frames, height, width[, channels]), at least {_MIN_FRAME_SIDE} pixels on a side"
            )
        shrink = int(np.ceil(np.sqrt(planes.size / MAX_FRAME_PIXELS)))
        if shrink > 1:
            rows, columns = np.maximum(np.floor_divide(planes.shape[1:], shrink), 1)
            planes = resample(planes, (rows, columns), (shrink, shrink))
        frames.append(np.clip(planes[0] + 0.5, 0, 255).astype(np.uint8))
        times.append(time)
        indices.append(index)
        if frames[-1].shape != frames[0].shape:
            raise ValueError(f"frame {index} of {what} differs in size from the first")
        if len(frames) > MAX_FRAMES:
            raise ValueError(f"{what} is longer than the limit of {MAX_FRAMES} frames; cut it up")
    if not frames:
        raise ValueError(f"{what} has no frames")
    return Video(np.stack(frames), np.array(times), np.array(indices), shrink)
