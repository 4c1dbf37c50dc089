"""Train part models on PASCAL VOC by the HSC paper's protocol, and print their AP.

python examples/voc.py VOC_FOLDER bicycle car [--latent-from RELEASE4_FOLDER]

Positives come from trainval, and negatives from the train images without the class. With
--latent-from, training is supervised by the release's models, as in the paper; without it, by
the boxes alone. A stopped run resumes when started again with the same --output.
"""

import argparse
import logging
from pathlib import Path

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("classes", nargs="+")
parser.add_argument("--latent-from", type=Path, help="the folder of CLASS_final.mat files")
parser.add_argument("--features", choices=["hsc", "hog"], default="hsc")
parser.add_argument("--parts", type=int, default=8, help="0 for root filters alone")
parser.add_argument(
    "--splits",
    nargs=3,
    default=["trainval", "train", "test"],
    metavar="SPLIT",
    help="of the positives, the negatives and the evaluation",
)
parser.add_argument("--output", type=Path, default="voc-models")
args = parser.parse_args()
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

positives, negatives, test = (hf.datasets.load_voc(args.voc, split) for split in args.splits)
teachers = args.latent_from and {
    name: hf.load_dpm_release(args.latent_from / f"{name}_final.mat") for name in args.classes
}
args.output.mkdir(parents=True, exist_ok=True)
checkpoint = args.output / "checkpoint.npz"
detectors = hf.train_detectors(
    [image for image in positives if set(image.labels) & set(args.classes)],
    args.classes,
    hf.HSC() if args.features == "hsc" else hf.HOG(),
    latent_from=teachers,
    n_components=3,
    n_parts=args.parts,
    left_right=True,
    context=0,
    zoom=1,
    negatives=negatives,
    mine_around_boxes=False,
    checkpoint=checkpoint,
)
for name, detector in detectors.items():
    detector.save(args.output / f"{name}.npz")
    hf.plot.model(detector).savefig(args.output / f"{name}.png")
checkpoint.unlink()

for name, result in hf.evaluation.evaluate_detectors(detectors, test).items():
    print(
        f"{name}: 11-point AP {100 * result.ap_voc2007:.1f}, area AP {100 * result.ap_area:.1f}, "
        f"trained in {detectors[name].report.seconds:.0f} s"
    )
