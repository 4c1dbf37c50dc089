"""Generated pictures of rings and crosses on clutter, and models with random weights."""

import numpy as np
from PIL import Image, ImageDraw

import hscfeat as hf


def make_scene(rng, labels=("ring", "cross"), sizes=(56, 84), shape=(128, 208), name=""):
    height, width = shape
    picture = Image.fromarray(rng.integers(100, 140, shape, dtype=np.uint8))
    draw = ImageDraw.Draw(picture)
    for _ in range(10):
        ends = (rng.random(4) * (width, height, width, height)).tolist()
        draw.line(ends, fill=int(rng.integers(256)), width=2)
    boxes, slot = [], width // max(len(labels), 1)
    for place, label in zip(rng.permutation(len(labels)), labels, strict=True):
        side = int(rng.integers(*sizes))
        x, y = place * slot + int(rng.integers(slot - side)), int(rng.integers(height - side))
        ink, thick = int(rng.choice([10, 245])), max(side // 9, 2)
        if label == "cross":
            draw.line((x, y, x + side, y + side), fill=ink, width=thick)
            draw.line((x + side, y, x, y + side), fill=ink, width=thick)
        else:
            draw.ellipse((x, y, x + side, y + side), outline=ink, width=thick)
        boxes.append((x, y, x + side, y + side))
    return hf.AnnotatedImage(np.asarray(picture), boxes, labels, name=name)


def make_scenes(n, seed, **options):
    rng = np.random.default_rng(seed)
    return [make_scene(rng, name=f"scene{i}", **options) for i in range(n)]


def random_detector(features, rng, n_parts=2, shapes=((3, 4), (3, 4), (5, 2)), **options):
    channels = features.n_channels + 1
    scale = 0.3 / np.sqrt(channels)
    components = [
        hf.Component(
            root=rng.normal(0, scale, (*shape, channels)),
            bias=rng.normal(0, 0.1),
            parts=rng.normal(0, scale, (n_parts, 3, 2, channels)),
            anchors=rng.integers(0, np.multiply(shape, 2) - (2, 1), (n_parts, 2)),
            deformations=rng.uniform([0.002, -0.02] * 2, [0.05, 0.02] * 2, (n_parts, 4)),
            finest_bias=rng.normal(0, 0.1),
        )
        for shape in shapes
    ]
    return hf.Detector(features, components, **{"interval": 2, **options})


def ap(detector, images):
    return hf.evaluation.evaluate_detector(detector, images).ap_area


def assert_same_detections(first, second):
    for name in ("boxes", "scores", "components", "part_boxes"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def exercise(model, image):
    """Numbers that depend on every part of a stored model."""
    if isinstance(model, hf.Detector):
        found = model.detect(image, -np.inf, exact=True)[:3]
        default = len(model.detect(image, exact=True))
        held_out = model.report.held_out.ap_area if model.report.held_out else 0
        return np.r_[
            found.scores, found.boxes.ravel() / 100, found.part_boxes.ravel(), default, held_out
        ]
    if isinstance(model, hf.Extractor):
        return model(image).mean(axis=(0, 1))
    if isinstance(model, hf.VNMF):
        return model.energy(image[None, :24, :24] / 255.0, np.ones((1, 2, 27, 27)) / 99) / 10
    return model.predict([[np.roll(image, 2 * n, axis) for n in range(3)] for axis in (0, 1)])
