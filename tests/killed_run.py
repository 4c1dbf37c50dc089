"""Trains with a cache and a checkpoint; as a program, kills itself in the middle of a write."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
from scenes import make_scenes

import hscfeat as hf
from hscfeat.detection import checkpoint


def train_in(folder):
    options = {"n_parts": 0, "relabel": False, "passes": 1, "validate": False, "n_jobs": 1}
    cache = hf.PyramidCache(folder / "cache")
    return hf.train_detector(
        make_scenes(4, 0), "ring", hf.HOG(), cache=cache, checkpoint=folder / "run", **options
    )


if __name__ == "__main__":
    folder, countdown = Path(sys.argv[1]), iter(range(int(sys.argv[2]) - 1, -1, -1))
    savez = np.savez

    def die(file, **_):
        file.write(b"PK half a file")
        file.flush()
        os.kill(os.getpid(), signal.SIGKILL)

    np.savez = lambda file, **members: (savez if next(countdown) else die)(file, **members)
    np.savez_compressed = die
    checkpoint.pause_after = lambda seconds: 0
    train_in(folder).save(folder / "model.npz")
