"""Generated clips of a bright figure that walks, jumps or stands on a textured ground."""

from fractions import Fraction

import av
import numpy as np
from scipy.ndimage import gaussian_filter

import hscfeat as hf

SPEEDS = {"walk": (50, 0), "rise": (0, -50), "stand": (0, 0)}  # pixels a second


def make_clip(action, actor=0, n_frames=12, fps=25, start=(30, 50)):
    rng = np.random.default_rng(actor)
    frames = np.tile(gaussian_filter(rng.uniform(0, 160, (96, 128)), 1), (n_frames, 1, 1))
    body = gaussian_filter(rng.uniform(120, 255, (30 + actor, 12)), 1)
    corners = np.rint(start + np.outer(np.arange(n_frames) / fps, SPEEDS[action])).astype(int)
    for frame, (x, y) in zip(frames, corners, strict=True):
        frame[y : y + len(body), x : x + 12] = body
    boxes = np.hstack([corners, corners + body.shape[::-1]])
    name = f"actor{actor}_{action}"
    return hf.Clip(
        frames.astype(np.uint8), action, f"actor{actor}", name=name, boxes=boxes, fps=fps
    )


def write_video(path, frames, codec="mpeg4", times=None, rotation=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 25)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:]
        stream.codec_context.pix_fmt = "bgr24" if codec == "rawvideo" else "yuv420p"
        stream.codec_context.bit_rate = 4_000_000
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for n, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
            frame.pts = n if times is None else round(1000 * times[n])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
