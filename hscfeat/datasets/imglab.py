"""The XML of dlib's imglab."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .files import ImageIndex, blaming
from .records import AnnotatedImage


def read_imglab(path: Path, root: Element, index: ImageIndex) -> list[AnnotatedImage]:
    images = []
    with blaming(path):
        for entry in root.iterfind("images/image"):
            items = entry.findall("box")
            sides = [[item.attrib[s] for s in ("left", "top", "width", "height")] for item in items]
            images.append(
                AnnotatedImage(
                    index.require(entry.attrib["file"], path),
                    np.array(sides, float).reshape(-1, 2, 2).cumsum(axis=1).reshape(-1, 4),
                    [(item.findtext("label") or "").strip() or "object" for item in items],
                    difficult=np.array(
                        ["1" in (item.get("ignore"), item.get("difficult")) for item in items], bool
                    ),
                )
            )
    return images
