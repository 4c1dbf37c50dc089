"""Find objects in a photograph, print their boxes and draw them.

python examples/detect.py photo.jpg [--model pedestrian] [--output detections.png]
"""

import argparse
from pathlib import Path

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photo")
parser.add_argument("--model", default="pedestrian", help="a bundled model's name, or a file")
parser.add_argument("--output", default="detections.png")
parser.add_argument("--threshold", type=float)
parser.add_argument("--min-size", type=float, help="shorter side of the smallest object, in pixels")
args = parser.parse_args()

detector = hf.load(args.model) if Path(args.model).suffix else hf.load_pretrained(args.model)
found = detector.detect(args.photo, args.threshold, args.min_size)
for box, score in zip(found.boxes, found.scores, strict=True):
    print(f"{detector.label} {score:.2f}", *(f"{edge:.0f}" for edge in box))
hf.plot.detections(args.photo, found).figure.savefig(args.output, dpi=150, bbox_inches="tight")
print(f"{len(found)} found; saved {args.output}")
