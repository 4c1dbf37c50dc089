"""Timing and reporting that the benchmarks share."""

import os
import statistics
import time
import tracemalloc
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import skimage.data

REFERENCE_GFLOPS = 270
SIZES = [(64, 128), (640, 480), (4000, 3000)]


def milliseconds(*calls, seconds=0.7):
    """The median time of each call. They take turns, so that drift touches all alike."""
    for call in calls:
        call()
    times, deadline = [[] for _ in calls], time.perf_counter() + seconds * len(calls)
    while len(times[0]) < 3 or time.perf_counter() < deadline:
        for call, own in zip(calls, times, strict=True):
            began = time.perf_counter()
            call()
            own.append(1000 * (time.perf_counter() - began))
    return [statistics.median(own) for own in times]


@cache
def gflops():
    """The rate of a large float32 matrix product."""
    matrix = np.ones((1500, 1500), np.float32)
    return 2 * 1500**3 / milliseconds(lambda: matrix @ matrix)[0] / 1e6


def scaled(reference_ms):
    """A time on the reference core, as it stands on this one."""
    return reference_ms * REFERENCE_GFLOPS / gflops()


def peak_megabytes(call):
    """The most that the call holds at once. Kernels allocate through NumPy, so they count."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def data_folder(name):
    return Path(os.environ["HSCFEAT_DATA"], name)


def photograph(width, height, colour=True):
    """A real photograph at its own sharpness: cut down, or repeated with its mirror images."""
    pixels = skimage.data.stereo_motorcycle()[0]
    margins = (0, max(height - pixels.shape[0], 0)), (0, max(width - pixels.shape[1], 0)), (0, 0)
    pixels = np.pad(pixels, margins, "symmetric")[-height:, -width:]
    return np.ascontiguousarray(pixels if colour else pixels[..., 1])


def check(holds, fault):
    """A peer that computes something else, or nothing, is no yardstick."""
    if not holds:
        raise RuntimeError(fault)


@dataclass
class Row:
    """Our milliseconds beside a yardstick's, and the least speed-up that meets the target."""

    work: str
    ours: float
    yardstick: str = ""
    theirs: float | None = None
    target: float | None = None
    as_good: bool = True
    megabytes: float | None = None

    @classmethod
    def timed(cls, work, call, yardstick="", theirs=None, target=None, **options):
        """`theirs` is a call to time in turn with ours, or its milliseconds."""
        ours, *other = milliseconds(call, *[theirs] * callable(theirs))
        theirs = other[0] if other else theirs
        return cls(work, ours, yardstick, theirs, target, megabytes=peak_megabytes(call), **options)

    @property
    def missed(self):
        return not self.as_good or bool(self.target and self.theirs / self.ours < self.target)

    def cells(self):
        verdict = ("" if self.target is None else f"{self.target:g}") + " (missed)" * self.missed
        figures = self.ours, self.megabytes, self.theirs, self.theirs and self.theirs / self.ours
        ours, megabytes, theirs, ratio = (
            "" if each is None else np.format_float_positional(each, 3, fractional=False, trim="-")
            for each in figures
        )
        return [self.work, ours, megabytes, self.yardstick, theirs, ratio, verdict.strip()]
