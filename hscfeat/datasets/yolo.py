"""YOLO text: a line ``class x y width height`` for each box, centred and in shares of the image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .files import blaming, read_annotation, read_lines
from .images import image_size
from .records import AnnotatedImage

NAME_FILES = (
    "classes.txt",
    "obj.names",
    "classes.names",
    "labels.txt",
    "data.yaml",
    "dataset.yaml",
)


def read_class_names(path: Path) -> dict[int, str]:
    if path.suffix.lower() != ".yaml":
        return dict(enumerate(line for _, line in read_lines(path)))
    import yaml

    with blaming(path, yaml.YAMLError):
        # Every scalar stays text, so that a class called "no" or "010" keeps its name.
        names = yaml.load(read_annotation(path), yaml.BaseLoader)["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): name.strip() for number, name in pairs}


def _box(numbers: Sequence[float]) -> np.ndarray:
    if not all(-0.5 <= number <= 1.5 for number in numbers):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    if len(numbers) in (4, 5):  # a fifth is a confidence
        centre, size = np.reshape(numbers[:4], (2, 2))
        return np.r_[centre - size / 2, centre + size / 2]
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError("expected 'class x y width height', or a class and a polygon")
    polygon = np.reshape(numbers, (-1, 2))
    return np.r_[polygon.min(axis=0), polygon.max(axis=0)]


def read_yolo(path: Path, image: Path, names: dict[int, str]) -> AnnotatedImage:
    boxes, labels = [], []
    for number, line in read_lines(path):
        with blaming(f"{path}, line {number}"):
            kind, *numbers = map(float, line.split())
            if not kind.is_integer() or (names and kind not in names):
                raise ValueError(f"class {kind:g} is not one of {names or 'the whole numbers'}")
            boxes.append(_box(numbers))
            labels.append(names.get(int(kind), str(int(kind))))
    scale = np.tile(image_size(image), 2)
    with blaming(path):
        return AnnotatedImage(image, np.reshape(boxes, (-1, 4)) * scale, labels)
