"""Images, boxes, and loaders for data sets."""

from .boxes import box_iou
from .images import read_image
from .inria import load_inria
from .records import AnnotatedImage, Detections, ImageSet
from .voc import load_voc, read_voc_results, write_voc_results

__all__ = [
    "AnnotatedImage",
    "Detections",
    "ImageSet",
    "box_iou",
    "load_inria",
    "load_voc",
    "read_image",
    "read_voc_results",
    "write_voc_results",
]
