"""Learn the bundled 100-channel basis: the SVD of root filters of ten VOC2007 classes.

python examples/learn_projection.py VOC_FOLDER hscfeat/features/projection.npz

Only the train split is used, so that settings can still be chosen on val.
"""

import argparse

import hscfeat as hf

CLASSES = ["aeroplane", "bicycle", "bottle", "bus", "car"]
CLASSES += ["cat", "diningtable", "horse", "motorbike", "tvmonitor"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("output")
args = parser.parse_args()

images = hf.datasets.load_voc(args.voc, "train")
roots = hf.train_detectors(
    images,
    CLASSES,
    recipe="paper",
    n_components=2,
    n_parts=0,
    left_right=True,
    relabel=False,
    zoom=1,
    negatives=images[:400],
    validate=False,
)
hf.HSC(projection=hf.model_projection(roots.values(), 100)).save(args.output)
