"""Images, boxes, and loaders for data sets."""

from .boxes import box_iou
from .clips import Clip, load_clips, load_ucf_sports, load_weizmann
from .coco import load_coco, write_coco_results
from .folder import load_folder
from .images import read_image
from .inria import load_inria
from .records import AnnotatedImage, Detections, ImageSet
from .video import Video, read_video
from .voc import load_voc, read_voc_results, write_voc_results

__all__ = [
    "AnnotatedImage",
    "Clip",
    "Detections",
    "ImageSet",
    "Video",
    "box_iou",
    "load_clips",
    "load_coco",
    "load_folder",
    "load_inria",
    "load_ucf_sports",
    "load_voc",
    "load_weizmann",
    "read_image",
    "read_video",
    "read_voc_results",
    "write_coco_results",
    "write_voc_results",
]
