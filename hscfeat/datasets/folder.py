"""A folder of images with whatever a labelling tool exported."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

from .. import _checks
from .._archive import PathLike
from .coco import parse_json, read_coco
from .files import IMAGE_SUFFIXES, ImageIndex, existing_folder, folded, list_files
from .imglab import read_imglab
from .records import AnnotatedImage, ImageSet, with_distinct_names
from .voc import parse_xml, read_voc_xml
from .yolo import NAME_FILES, read_class_names, read_yolo

Reader: TypeAlias = Callable[[], list[AnnotatedImage]]

FORMATS = {"voc": "VOC XML", "coco": "COCO JSON", "yolo": "YOLO text", "imglab": "imglab XML"}


def _readers(folder: Path, index: ImageIndex, formats: Iterable[str]) -> dict[str, list[Reader]]:
    """For each format, a reader of each of its files."""
    files = list_files(folder, {".xml", ".json", ".txt", ".names", ".yaml"}, deep=True)
    name_files = [path for path in files if folded(path.name) in NAME_FILES]
    readers: dict[str, list[Reader]] = {name: [] for name in formats}

    def voc(path: Path, named: str) -> list[AnnotatedImage]:
        image = index.find(str(path.with_suffix(""))) or index.require(named or path.stem, path)
        return [read_voc_xml(path, image)]

    def yolo(path: Path, image: Path) -> list[AnnotatedImage]:
        above = [each for each in name_files if each.parent in path.parents] or name_files
        nearest = max(above, key=lambda each: len(each.parts), default=None)
        return [read_yolo(path, image, class_names(nearest) if nearest else {})]

    class_names = cache(read_class_names)
    for path in files:
        suffix = path.suffix.lower()
        if suffix == ".xml" and readers.keys() & {"voc", "imglab"}:
            root = parse_xml(path)
            if root.tag == "annotation" and "voc" in readers:
                readers["voc"].append(partial(voc, path, (root.findtext("filename") or "").strip()))
            elif root.tag == "dataset" and "imglab" in readers:
                readers["imglab"].append(partial(read_imglab, path, root, index))
        elif suffix == ".json" and "coco" in readers:
            if isinstance(content := parse_json(path), dict) and "images" in content:
                readers["coco"].append(partial(read_coco, path, content, index))
        elif suffix == ".txt" and "yolo" in readers:
            image = None if path in name_files else index.find(str(path.with_suffix("")))
            if image is not None:
                readers["yolo"].append(partial(yolo, path, image))
    return {name: found for name, found in readers.items() if found}


def load_folder(
    folder: PathLike, background: PathLike | None = None, *, format: str | None = None
) -> ImageSet:
    """Load images with their VOC XML, COCO JSON, YOLO text or imglab XML, from any depth.

    An image that no annotation mentions may hold objects that nobody labelled, so it is left out.
    The set's ``summary()`` tells what was found.

    Parameters
    ----------
    folder : path
    background : path, optional
        A folder of images that hold no object. It may lie inside `folder`, or be `folder` itself
        to take every image without an annotation as background.
    format : {"voc", "coco", "yolo", "imglab"}, optional
        Needed only if the folder holds more than one.

    Returns
    -------
    ImageSet
    """
    folder = existing_folder(folder).resolve()
    index = ImageIndex(list_files(folder, IMAGE_SUFFIXES, deep=True))
    formats = FORMATS if format is None else [_checks.choice("format", format, *FORMATS)]
    readers = _readers(folder, index, formats)
    if not readers:
        wanted = ", ".join(FORMATS[name] for name in formats)
        raise FileNotFoundError(f"{folder} holds {len(index.paths)} images, but none of: {wanted}")
    if len(readers) > 1:
        raise ValueError(
            f"{folder} holds several formats; choose one of {list(readers)} as format="
        )
    ((found, files),) = readers.items()
    images = [image for read in files for image in read()]
    annotated = Counter(image.path for image in images)
    if twice := [path for path, count in annotated.items() if count > 1]:
        raise ValueError(f"{twice[0]} is annotated more than once in {folder}; keep one annotation")

    notes, plain = [f"{FORMATS[found]}, from {len(files)} files"], []
    if background is not None:
        plain = list_files(existing_folder(background).resolve(), IMAGE_SUFFIXES, deep=True)
        if not plain:
            raise FileNotFoundError(f"there are no images in {background}")
    images += [AnnotatedImage(path) for path in plain if path not in annotated]
    if unused := sorted(set(index.paths) - set(annotated) - set(plain)):
        notes.append(
            f"{len(unused)} images have no annotation and are left out, such as {unused[0].name}; "
            f"if they hold no object, name their folder as background="
        )
    return ImageSet(with_distinct_names(images, folder), notes)
