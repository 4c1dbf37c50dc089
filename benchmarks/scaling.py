"""Growth with the input, and the memory of whole processes, each a new one on all cores.

python benchmarks/scaling.py JOB SIZE runs one job, and prints its seconds and peak megabytes.
"""

import resource
import subprocess
import sys
import time
from functools import partial

import numpy as np
from parts import mixture
from timing import Row, data_folder, photograph

import hscfeat as hf

MOST_GROWTH = 12


def detect(make, megapixels):
    side = round(1000 * (megapixels / 12) ** 0.5)
    return partial(make().detect, photograph(4 * side, 3 * side))


def part_model():
    return mixture(hf.HSC(projection="bundled"), photograph(500, 333))


def voc(n):
    return hf.datasets.load_voc(data_folder("VOCdevkit"), "trainval")[: int(n)]


def batch(n):
    detectors, images = {"": hf.load_pretrained("pedestrian")}, voc(n)
    return lambda: sum(len(result[""]) for result in hf.detect_many(detectors, images))


def training(n):
    options = {"n_components": 1, "n_parts": 0, "cache_bytes": 2**27}
    return partial(hf.train_detector, voc(n), "person", **options)


def action(n_frames):
    clips = hf.datasets.load_weizmann(data_folder("weizmann"))[::6]
    classifier = hf.ActionClassifier().fit(clips)
    frames = hf.datasets.read_video(clips[0].video).frames
    return partial(classifier.predict, [np.resize(frames, (int(n_frames), *frames.shape[1:]))])


# Each job's maker, its unit, its large size, and the megabytes allowed at that size.
JOBS = {
    "Pedestrians": (partial(detect, partial(hf.load_pretrained, "pedestrian")), "Mpx", 12, 1500),
    "HSC parts": (partial(detect, part_model), "Mpx", 12, 1500),
    "HSC parts, huge": (partial(detect, part_model), "Mpx", 50, 6000),
    "detect_many": (batch, "images", 100, 300),
    "train_detector, 128 MB cache": (training, "images", 1500, 1000),
    "ActionClassifier.predict": (action, "frames", 1000, 1000),
}


def run(job, size):
    printed = subprocess.check_output([sys.executable, __file__, job, str(size)], text=True)
    seconds, megabytes = map(float, printed.split())
    return 1000 * seconds, megabytes


def rows():
    for job, (_, unit, size, allowed) in JOBS.items():
        (tenth, _), (whole, megabytes) = run(job, size / 10), run(job, size)
        work, yardstick = f"{job}: {size} {unit} in {allowed} MB", f"{MOST_GROWTH} times a tenth"
        yield Row(work, whole, yardstick, MOST_GROWTH * tenth, 1, megabytes < allowed, megabytes)


if __name__ == "__main__":
    call = JOBS[sys.argv[1]][0](float(sys.argv[2]))
    began = time.perf_counter()
    call()
    print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
