"""dlib's HOG detector, trained and run on this package's records."""

import re
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import dlib
import numpy as np
from PIL import Image

import hscfeat as hf

LOW_THRESHOLD = -2.0


def enlarged(image, zoom):
    picture = Image.fromarray(image.read()).convert("RGB")
    return picture.resize([round(side * zoom) for side in picture.size], Image.Resampling.BILINEAR)


def train(images, label, cost, zoom, window_area, path, n_threads):
    """Save a detector. Returns the seconds of the call that succeeded, and the boxes it used."""
    options = dlib.simple_object_detector_training_options()
    options.C, options.num_threads, options.detection_window_size = cost, n_threads, window_area
    options.add_left_right_image_flips, options.upsample_limit = True, 0
    boxes = [image.boxes[image.has_label(label)] * zoom for image in images]
    ignored = [image.difficult[image.has_label(label)].copy() for image in images]
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(images):
            enlarged(image, zoom).save(Path(folder, f"image{number}.bmp"))
        while True:
            _write_imglab(Path(folder, "boxes.xml"), boxes, ignored)
            began = time.perf_counter()
            try:
                dlib.train_simple_object_detector(f"{folder}/boxes.xml", str(path), options)
            except RuntimeError as error:
                # It names the images that hold a box it cannot match, but not the boxes.
                if not (named := re.findall(r"image(?: index +)?(\d+)", str(error))):
                    raise
                for number in (int(index) % len(images) for index in named):  # mirrors follow
                    fit = _fit_to_window(boxes, ignored, window_area, number)
                    ignored[number][np.where(ignored[number], np.inf, fit).argmin()] = True
            else:
                return time.perf_counter() - began, int(sum((~own).sum() for own in ignored))


def _fit_to_window(boxes, ignored, window_area, number):
    """The best IoU of each box of one image with dlib's window, at its size or larger."""
    used = np.concatenate([own[~skip] for own, skip in zip(boxes, ignored, strict=True)])
    window = (used[:, 2:] - used[:, :2]).mean(axis=0)
    sizes = boxes[number][:, 2:] - boxes[number][:, :2]
    scales = np.sqrt(np.maximum(sizes.prod(axis=1), window_area) / window.prod())
    windows = window * scales[:, None]
    shared = np.minimum(sizes, windows).prod(axis=1)
    return shared / (sizes.prod(axis=1) + windows.prod(axis=1) - shared)


def _write_imglab(path, boxes, ignored):
    root = ElementTree.Element("dataset")
    listing = ElementTree.SubElement(root, "images")
    for number, (own, skip) in enumerate(zip(boxes, ignored, strict=True)):
        image = ElementTree.SubElement(listing, "image", file=f"image{number}.bmp")
        for (x0, y0, x1, y1), ignore in zip(np.rint(own).astype(int), skip, strict=True):
            values = {
                "left": x0,
                "top": y0,
                "width": x1 - x0,
                "height": y1 - y0,
                "ignore": int(ignore),
            }
            ElementTree.SubElement(image, "box", {k: str(v) for k, v in values.items()})
    ElementTree.ElementTree(root).write(path)


def load(path):
    return dlib.fhog_object_detector(str(path))


def corners(places):
    return np.reshape([(r.left(), r.top(), r.right() + 1, r.bottom() + 1) for r in places], (-1, 4))


def detect(detectors, image, zoom, threshold=LOW_THRESHOLD):
    """The `Detections` of each detector, clipped to the image as ours are."""
    pixels = np.asarray(enlarged(image, zoom))
    found = []
    # Not run_multiple: it pads for the largest window, which gives the others false alarms.
    for detector in detectors:
        places, scores, _ = detector.run(pixels, 0, threshold)
        boxes = np.clip(corners(places), 0, np.tile(pixels.shape[1::-1], 2)) / zoom
        found.append(hf.Detections(boxes, np.array(scores)))
    return found


def detect_all(paths, images, zoom):
    detectors = [load(path) for path in paths]
    return [detect(detectors, image, zoom) for image in images]
