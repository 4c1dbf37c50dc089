"""PASCAL VOC: annotations, image lists and result files. VOC counts pixels from 1, inclusively."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from .._archive import PathLike, replacing
from .files import (
    IMAGE_SUFFIXES,
    ImageIndex,
    blaming,
    child,
    existing_folder,
    list_files,
    read_annotation,
    read_lines,
)
from .records import AnnotatedImage, Detections, ImageSet

_FIRST_PIXEL = np.array([1, 1, 0, 0])


def parse_xml(path: Path) -> ElementTree.Element:
    with blaming(path, ElementTree.ParseError):
        return ElementTree.fromstring(read_annotation(path))


def _text(element: ElementTree.Element, tag: str, default: str | None = None) -> str:
    text = (element.findtext(tag) or "").strip() or default
    if text is None:
        raise ValueError(f"an <{element.tag}> has no <{tag}>")
    return text


def read_voc_xml(path: Path, image: Path) -> AnnotatedImage:
    root = parse_xml(path)
    objects = root.findall("object")
    with blaming(path):
        corners = [
            [float(_text(item, f"bndbox/{tag}")) for tag in ("xmin", "ymin", "xmax", "ymax")]
            for item in objects
        ]
        # A box dragged upward or leftward is saved with its corners swapped by some tools.
        boxes = np.sort(np.reshape(corners, (-1, 2, 2)), axis=1).reshape(-1, 4) - _FIRST_PIXEL
        width, height = (round(float(_text(root, f"size/{s}", "0"))) for s in ("width", "height"))
        flags = [_text(item, "difficult", "0").lower() in ("1", "true") for item in objects]
        return AnnotatedImage(
            image,
            np.where(boxes == -1, 0, boxes),  # tools that count from 0
            [_text(item, "name") for item in objects],
            difficult=np.array(flags, bool),
            size=(width, height) if width and height else None,
        )


def _listed_names(path: Path, known: ImageIndex) -> list[str]:
    """Names in a split list, or those in a class list whose flag is not -1."""
    names = []
    for _, line in read_lines(path):
        name, *flag = line.rsplit(maxsplit=1)
        if flag not in (["-1"], ["0"], ["1"]) or known.find(line):  # a name can end in " 1"
            names.append(line)
        elif flag != ["-1"]:
            names.append(name)
    return names


def load_voc(root: PathLike, split: str | None = None) -> ImageSet:
    """Load a data set in the PASCAL VOC layout.

    Parameters
    ----------
    root : path
        The folder that holds ``Annotations`` and ``JPEGImages``, or the ``VOCdevkit`` above a
        single year, or a folder in which each XML file lies beside its image.
    split : str, optional
        A list in ``ImageSets/Main``. ``"trainval"`` gives that split, and ``"car_trainval"`` its
        images with a car. By default, every annotated image.

    Returns
    -------
    ImageSet
    """
    root = existing_folder(root)
    years = [*root.glob("VOC*/Annotations"), *root.glob("VOCdevkit/VOC*/Annotations")]
    if len(years) == 1 and not child(root, "Annotations").is_dir():
        root = years[0].parent
    xml_folder, image_folder = (
        folder if (folder := child(root, name)).is_dir() else root
        for name in ("Annotations", "JPEGImages")
    )
    annotations = list_files(xml_folder, {".xml"})
    if not annotations:
        raise FileNotFoundError(f"there is no VOC XML file in {xml_folder}")
    images = ImageIndex(list_files(image_folder, IMAGE_SUFFIXES))
    if split is not None:
        lists = child(root, "ImageSets", "Main")
        listing = child(lists, f"{split}.txt")
        if not listing.is_file():
            splits = [path.stem for path in list_files(lists, {".txt"}) if "_" not in path.stem]
            raise FileNotFoundError(f"there is no list {listing}; the splits are {splits}")
        known, annotations = ImageIndex(annotations), []
        for name in _listed_names(listing, known):
            if (annotation := known.find(name)) is None:
                raise FileNotFoundError(f"{listing} lists {name!r}, which is not in {xml_folder}")
            annotations.append(annotation)
    # Result files can be scored without the pixels, so a missing image fails only when read.
    return ImageSet(
        partial(read_voc_xml, path, images.find(path.stem) or image_folder / f"{path.stem}.jpg")
        for path in annotations
    )


def unique_names(images: Sequence[AnnotatedImage]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, image in enumerate(images):
        if not image.name.strip() or len(image.name.splitlines()) > 1 or image.name in positions:
            raise ValueError(
                f"result files need a distinct one-line name for each image, "
                f"but image {position} is named {image.name!r}"
            )
        positions[image.name] = position
    return positions


def read_voc_results(path: PathLike, images: Sequence[AnnotatedImage]) -> list[Detections]:
    """Read one class's result file, with lines of ``name score xmin ymin xmax ymax``.

    Parameters
    ----------
    path : path
    images : sequence of AnnotatedImage
        The images that the names refer to.

    Returns
    -------
    list of Detections
        One for each image, in the order of the file.
    """
    positions = unique_names(images)
    rows: list[list[list[float]]] = [[] for _ in positions]
    for number, line in read_lines(path):
        name, *fields = line.rsplit(maxsplit=5)
        with blaming(f"{path}, line {number}"):
            values = [float(field) for field in fields]
            if len(values) != 5 or not np.isfinite(values).all():
                raise ValueError("expected 'name score xmin ymin xmax ymax'")
            if name not in positions:
                raise ValueError(f"no image is named {name!r}")
        rows[positions[name]].append(values)
    tables = (np.reshape(found, (-1, 5)) for found in rows)
    return [Detections(table[:, 1:] - _FIRST_PIXEL, table[:, 0]) for table in tables]


def write_voc_results(
    path: PathLike, found_per_image: Iterable[Detections], images: Sequence[AnnotatedImage]
) -> None:
    """Write one class's detections as the VOC development kit reads them.

    Parameters
    ----------
    path : path
    found_per_image : iterable of Detections
    images : sequence of AnnotatedImage
        One for each entry of `found_per_image`.
    """
    with replacing(path) as file:
        for name, found in zip(unique_names(images), found_per_image, strict=True):
            for score, box in zip(found.scores, found.boxes + _FIRST_PIXEL, strict=True):
                corners = " ".join(f"{value:.3f}" for value in box)
                file.write(f"{name} {score:.9g} {corners}\n".encode())
