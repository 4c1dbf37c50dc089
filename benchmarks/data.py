"""Starting, reading, scoring and storing."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from parts import mixture
from timing import Row, check, data_folder, milliseconds, photograph

import hscfeat as hf
from hscfeat import datasets, evaluation


def start_up():
    command = [sys.executable, "-c", "import hscfeat; hscfeat.load_pretrained('pedestrian')"]
    with tempfile.TemporaryDirectory() as folder:  # for the bytecode that pip would have compiled
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        (ours,) = milliseconds(partial(subprocess.run, command, env=env, check=True))
    return Row("Start Python, import, load the pedestrian model", ours, "the limit", 400, 1)


def rows():
    yield start_up()
    voc = data_folder("VOCdevkit")
    yield Row.timed("load_voc: 2501 annotations", lambda: list(datasets.load_voc(voc, "train")))
    images = list(datasets.load_voc(voc, "train"))
    ours, theirs = partial(datasets.read_image, images[0].path), partial(cv2.imread, images[0].path)
    check(np.abs(ours() - theirs()[..., ::-1].astype(int)).mean() < 1, "OpenCV reads otherwise")
    yield Row.timed("read_image: a VOC photograph", ours, "OpenCV imread", theirs)
    video = datasets.load_weizmann(data_folder("weizmann"))[0].video
    yield Row.timed("read_video: a Weizmann clip", partial(datasets.read_video, video))

    detector = mixture(hf.HSC(projection="bundled"), image := photograph(500, 333))
    found = [detector.detect(image, -np.inf)] * len(images)
    work = f"evaluate_detections: {len(found) * len(found[0])} boxes in 2501 images"
    yield Row.timed(work, partial(evaluation.evaluate_detections, found, images, "person"))
    with tempfile.TemporaryDirectory() as folder:
        model, results = Path(folder, "model.npz"), Path(folder, "results.txt")
        write = partial(datasets.write_voc_results, results, found, images)
        yield Row.timed("write_voc_results: those boxes", write)
        read = partial(datasets.read_voc_results, results, images)
        yield Row.timed("read_voc_results: those boxes", read)
        yield Row.timed("save: an HSC part model", partial(detector.save, model))
        yield Row.timed("load: that model", partial(hf.load, model))
        ours = partial(detector.detect, image, n_jobs=1)
        cached = partial(ours, cache=hf.PyramidCache(folder))
        yield Row.timed("detect with it, from a PyramidCache", cached, "no cache", ours)
