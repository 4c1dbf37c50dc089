"""One root of 64x128 pixels, from pixels to boxes, beside OpenCV's and dlib's HOG detectors.

All step by 8 pixels. OpenCV is given our 10 levels an octave; dlib has 3.8, and we take 4.
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import dlib_peer
import numpy as np
from timing import SIZES, Row, check, data_folder, photograph

import hscfeat as hf
from hscfeat.datasets import box_iou


def train(images, features):
    options = {"n_components": 1, "left_right": False, "n_parts": 0, "zoom": 1, "validate": False}
    options |= {"root_shape": (16, 8), "recipe": "paper"}  # as the peers, plain boxes
    return hf.train_detector(images, "person", features, **options)


def opencv_detect(descriptor, image):
    boxes, _ = descriptor.detectMultiScale(image, winStride=(8, 8), scale=2**0.1, groupThreshold=0)
    return np.reshape(boxes, (-1, 2, 2)).cumsum(axis=1).reshape(-1, 4)


def check_finds(name, detect, images):
    hits = [(box_iou(detect(i.read()), i.boxes) > 0.3).any() for i in images]
    check(np.mean(hits) >= 0.5, f"{name} does not find the people")


def rows():
    # These give real weights to time, and show that each detector works. No accuracy is claimed.
    images = hf.datasets.load_inria(data_folder("INRIAPerson"), "test")[100:108]
    hog, hsc = train(images, hf.HOG()), train(images, hf.HSC())
    descriptor = cv2.HOGDescriptor()
    descriptor.setSVMDetector(descriptor.getDefaultPeopleDetector())
    opencv = partial(opencv_detect, descriptor)
    with tempfile.TemporaryDirectory() as folder:
        dlib_peer.train(images, "person", 10, 1, 64 * 128, Path(folder, "people.svm"), 1)
        dlib = dlib_peer.load(Path(folder, "people.svm"))
    check_finds("OpenCV", opencv, images)
    check_finds("dlib", lambda pixels: dlib_peer.corners(dlib(pixels, 0)), images)
    check_finds("HSC", lambda pixels: hsc.detect(pixels).boxes, images)

    for size, colour in [*((size, True) for size in SIZES), (SIZES[1], False)]:
        image, judged = photograph(*size, colour), size == SIZES[1] and colour
        what = f"{size[0]}x{size[1]} {'RGB' if colour else 'grey'}"
        for name, detector, peer, theirs, target in (
            ("HOG", hog, "OpenCV detectMultiScale", opencv, 2),
            ("HOG, 4 levels an octave", replace(hog, interval=4), "dlib", dlib, 2),
            ("HSC 5x5, 100 atoms", hsc, "OpenCV detectMultiScale", opencv, 0.4),
        ):
            ours = partial(detector.detect, image, n_jobs=1)
            theirs = partial(theirs, image)
            yield Row.timed(f"{name}: {what}", ours, peer, theirs, target if judged else None)
    image = photograph(*SIZES[1])
    for name, detector in (
        ("HSC 5x5", hsc),
        ("Bundled, with parts", hf.load_pretrained("pedestrian")),
    ):
        ours = partial(detector.detect, image, n_jobs=1)
        yield Row.timed(f"{name}: 640x480 RGB", ours, "exact=True", partial(ours, exact=True))
