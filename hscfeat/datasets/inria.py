"""The INRIA person data set (Dalal and Triggs, 2005)."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from .. import _checks
from .._archive import PathLike
from .files import IMAGE_SUFFIXES, child, existing_folder, list_files, read_annotation
from .records import AnnotatedImage, ImageSet

_POINT = r"\(\s*(-?\d+)\s*,\s*(-?\d+)\s*\)"
_CROP_BOX = (30, 31, 66, 129)  # a person of 36x98, centred in 96x160


def _read_annotated(image: Path, annotation: Path) -> AnnotatedImage:
    text = read_annotation(annotation).decode("latin-1")
    corners = re.findall(rf"Bounding box.*:\s*{_POINT}\s*-\s*{_POINT}", text)
    if not corners or len(corners) != text.count("Bounding box"):
        raise ValueError(f"{annotation} has a missing or malformed 'Bounding box' line")
    origin = re.search(rf"Top left pixel.*:\s*{_POINT}", text)
    left, top = map(int, origin.groups()) if origin else (0, 0)
    boxes = np.array(corners, float) - (left, top, left - 1, top - 1)
    return AnnotatedImage(image, boxes, "person", name=f"pos/{image.stem}")


def _crop(image: Path) -> AnnotatedImage:
    # The crops of one photograph, mirror images among them, differ in a trailing letter.
    source = re.sub(r"(?<=\d)[a-z]+$", "", image.stem)
    return AnnotatedImage(
        image, np.array(_CROP_BOX), "person", complete=False, group=source, size=(96, 160)
    )


def load_inria(root: PathLike, split: str, *, crops: bool | None = None) -> ImageSet:
    """Load the INRIA person data set; the label is ``"person"``.

    Parameters
    ----------
    root : path
        The ``INRIAPerson`` folder.
    split : {"train", "test"}
    crops : bool, optional
        Take the training positives from ``96X160H96/Train/pos``, which already holds each one's
        mirror image, and not from ``Train/pos``. By default, if that folder exists.

    Returns
    -------
    ImageSet
        The positive images, then the negative ones.
    """
    _checks.choice("split", split, "train", "test")
    folder = existing_folder(child(existing_folder(root), split))
    crop_folder = child(folder.parent, "96X160H96", split, "pos")
    if crops is None:
        crops = split == "train" and crop_folder.is_dir()

    def images_in(path: Path) -> list[Path]:
        return list_files(existing_folder(path), IMAGE_SUFFIXES)

    if crops:
        positives = [partial(_crop, image) for image in images_in(crop_folder)]
    else:
        positives = [
            partial(_read_annotated, image, child(folder, "annotations", f"{image.stem}.txt"))
            for image in images_in(child(folder, "pos"))
        ]
    negatives = [AnnotatedImage(p, name=f"neg/{p.stem}") for p in images_in(child(folder, "neg"))]
    return ImageSet([*positives, *negatives])
