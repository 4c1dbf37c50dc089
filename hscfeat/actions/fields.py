"""Stage 2: the gradients and the optical flow of windows, as vector fields (n, 128, 128, 2)."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .. import _checks
from ..datasets.video import FRAME_RATE, video_library
from .windows import WINDOW_SIZE, PersonWindows

FlowFunction: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

INPUTS = ("gradient", "flow")
# A field is scaled up to a maximum of 1 only from these values, so that noise stays small:
# grey levels of 255 over two pixels, and pixels in 1/25 s.
NOISE_FLOORS = {"gradient": 10.0, "flow": 1.0}


def gradients(grey: np.ndarray) -> np.ndarray:
    """Centred differences (dx, dy) of grey images (n, height, width)."""
    padded = np.pad(grey, [(0, 0), (1, 1), (1, 1)], "edge")
    dx, dy = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    return np.stack([dx, dy], axis=-1)


def _dis_flow() -> FlowFunction:
    cv2 = video_library("cv2")
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return lambda first, second: dis.calc(first, second, None)


def _flow(windows: PersonWindows, frames: Sequence[int], function: FlowFunction) -> np.ndarray:
    times = windows.video.times
    if len(times) < 2:
        raise ValueError(f"optical flow needs two frames, but {windows.name} has one")
    fields = np.zeros((len(frames), WINDOW_SIZE, WINDOW_SIZE, 2), np.float32)
    for field, frame in zip(fields, frames, strict=True):
        # One window for both frames: the body's own travel then counts, and a still scene does not.
        earlier = min(frame, len(times) - 2)
        first, second = (
            (windows.crop(frame, each) + 0.5).astype(np.uint8) for each in (earlier, earlier + 1)
        )
        if not np.array_equal(first, second):
            moved = _checks.finite_array("the flow", function(first, second), field.shape)
            field[...] = moved / ((times[earlier + 1] - times[earlier]) * FRAME_RATE)
    return fields


def vector_fields(
    windows: PersonWindows, kind: str, frames: Sequence[int], flow: FlowFunction | None = None
) -> np.ndarray:
    """Compute the gradients or the optical flow of some windows.

    Parameters
    ----------
    windows : PersonWindows
    kind : {"gradient", "flow"}
    frames : sequence of int
    flow : callable, optional
        Takes two ``uint8`` windows (128, 128), and gives the motion (128, 128, 2) from the first to
        the second. By default, OpenCV's DIS.

    Returns
    -------
    ndarray of shape (len(frames), 128, 128, 2)
        Vectors (x, y). Flow is in pixels for each 1/25 s, whatever the frame rate. Past the
        frame's edge they are zero.
    """
    if _checks.choice("kind", kind, *INPUTS) == "flow":
        fields = _flow(windows, frames, flow or _dis_flow())
    else:
        fields = gradients(np.stack([windows.crop(frame) for frame in frames]))
    for field, frame in zip(fields, frames, strict=True):
        rows, columns = windows.outside(frame)  # the repeated border would show as streaks
        field[rows] = field[:, columns] = 0
    return fields


def rectified_maps(fields: np.ndarray, kind: str) -> np.ndarray:
    """Turn vector fields into the non-negative maps that VNMF takes, each with a maximum of 1.

    Parameters
    ----------
    fields : ndarray of shape (n, height, width, 2)
    kind : {"gradient", "flow"}

    Returns
    -------
    ndarray of shape (n, channels, height, width)
        The gradient's amplitude in one channel, or the flow right, down, left and up in four.
    """
    x, y = fields[..., 0], fields[..., 1]
    if _checks.choice("kind", kind, *INPUTS) == "flow":
        maps = np.maximum(np.stack([x, y, -x, -y], axis=1), 0)
    else:
        maps = np.sqrt(x * x + y * y)[:, None]
    return maps / np.maximum(maps.max(axis=(1, 2, 3), keepdims=True), NOISE_FLOORS[kind])
