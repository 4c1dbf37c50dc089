"""Train detectors on your own labelled images, and save each with a figure of it.

python examples/train_detector.py FOLDER [CLASS ...] [--output detectors]

FOLDER holds images with VOC XML, COCO JSON, YOLO text or imglab XML. A stopped run resumes when
started again.
"""

import argparse
from pathlib import Path
from urllib.parse import quote

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("classes", nargs="*", help="by default, all")
parser.add_argument("--background", help="a folder of images without the objects")
parser.add_argument("--components", type=int)
parser.add_argument("--parts", type=int)
parser.add_argument("--output", type=Path, default="detectors")
args = parser.parse_args()

images = hf.datasets.load_folder(args.folder, args.background)
print(images.summary())
args.output.mkdir(parents=True, exist_ok=True)
checkpoint = args.output / "training.checkpoint"
detectors = hf.train_detectors(
    images,
    args.classes or None,
    n_components=args.components,
    n_parts=args.parts,
    checkpoint=checkpoint,
)
for label, detector in detectors.items():
    name = quote(label, safe=" ")  # a label may hold a slash
    detector.save(args.output / f"{name}.npz")
    hf.plot.model(detector).savefig(args.output / f"{name}.png")
    print(f"\n{label}: saved {args.output / name}.npz\n{detector.report}")
checkpoint.unlink()
