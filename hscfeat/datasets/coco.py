"""COCO JSON: annotations in, and results out. COCO boxes are (x, y, width, height) from 0."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from .._archive import PathLike, replacing
from .files import IMAGE_SUFFIXES, ImageIndex, blaming, existing_folder, list_files, read_annotation
from .records import AnnotatedImage, Detections, ImageSet, with_distinct_names


def parse_json(path: PathLike) -> Any:
    with blaming(path):
        return json.loads(read_annotation(path))


def _label(category: dict[str, Any]) -> str:
    if category["name"] is None or not str(category["name"]).strip():
        raise ValueError(f"category {category['id']!r} has no name")
    return str(category["name"]).strip()


def read_coco(path: Path, content: Any, index: ImageIndex) -> list[AnnotatedImage]:
    with blaming(path):
        names = {str(category["id"]): _label(category) for category in content["categories"]}
        objects: dict[str, list[Any]] = {str(entry["id"]): [] for entry in content["images"]}
        if len(objects) != len(content["images"]):
            raise ValueError("two images have the same id")
        for item in content.get("annotations", ()):
            for field, known in (("image_id", objects), ("category_id", names)):
                if str(item[field]) not in known:
                    raise ValueError(f"an annotation has the unknown {field} {item[field]!r}")
            objects[str(item["image_id"])].append(item)
        images = []
        for entry in content["images"]:
            items = objects[str(entry["id"])]
            boxes = np.array([item["bbox"] for item in items], float).reshape(len(items), 2, 2)
            size = int(entry.get("width") or 0), int(entry.get("height") or 0)
            images.append(
                AnnotatedImage(
                    index.require(entry["file_name"], path),
                    np.sort(boxes.cumsum(axis=1), axis=1).reshape(-1, 4),
                    [names[str(item["category_id"])] for item in items],
                    difficult=np.array([int(item.get("ignore") or 0) for item in items], bool),
                    crowd=np.array([int(item.get("iscrowd") or 0) for item in items], bool),
                    size=size if all(size) else None,
                )
            )
        return images


def load_coco(annotations: PathLike, images: PathLike | None = None) -> ImageSet:
    """Load a COCO JSON file. Crowds become regions that count neither way.

    Parameters
    ----------
    annotations : path
    images : path, optional
        The folder that holds the images, at any depth; by default, that of `annotations`.

    Returns
    -------
    ImageSet
    """
    path, content = Path(annotations), parse_json(annotations)
    folder = existing_folder(path.parent if images is None else images)
    index = ImageIndex(list_files(folder, IMAGE_SUFFIXES, deep=True))
    return ImageSet(with_distinct_names(read_coco(path, content, index), folder))


def write_coco_results(
    path: PathLike,
    results: Iterable[Mapping[str, Detections]],
    images: Sequence[AnnotatedImage],
    annotations: PathLike | None = None,
) -> None:
    """Write detections in COCO's result format.

    Parameters
    ----------
    path : path
    results : iterable of mapping from label to Detections
        One for each image, as `detect_many` gives them.
    images : sequence of AnnotatedImage
    annotations : path, optional
        The COCO file whose image and category ids to use, as COCO's own tools require. Without it,
        the images' names and the labels stand as ids.
    """
    image_ids: list[Any] = [image.name for image in images]
    category_ids = None
    if annotations is not None:
        content = parse_json(annotations)
        with blaming(annotations):
            category_ids = {_label(category): category["id"] for category in content["categories"]}
            ids = {Path(*PureWindowsPath(e["file_name"]).parts): e["id"] for e in content["images"]}
            listed = ImageIndex(ids)
            image_ids = [ids[listed.require(str(i.path or i.name), Path(path))] for i in images]
    rows = []
    for image_id, result in zip(image_ids, results, strict=True):
        if not result:
            raise ValueError(f"image {image_id!r} has no result, as it could not be read")
        for label, found in result.items():
            if category_ids is not None and label not in category_ids:
                raise ValueError(f"{annotations} has no category {label!r}")
            boxes = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
            known = {"image_id": image_id, "category_id": (category_ids or {}).get(label, label)}
            rows += [
                known | {"bbox": box, "score": score}
                for box, score in zip(boxes.round(3).tolist(), found.scores.tolist(), strict=True)
            ]
    with replacing(path) as file:
        file.write(json.dumps(rows).encode())
