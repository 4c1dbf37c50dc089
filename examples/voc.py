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

SPLITS = ["trainval", "train", "test"]
SETTINGS = {
    "recipe": "paper",
    "n_components": 3,
    "left_right": True,
    "context": 0,
    "zoom": 1,
    "C": 0.006,
    "mine_around_boxes": False,
}


def train(positives, negatives, classes, features, release=None, **options):
    teachers = release and {c: hf.load_dpm_release(release / f"{c}_final.mat") for c in classes}
    holders = [image for image in positives if set(image.labels) & set(classes)]
    return hf.train_detectors(
        holders, classes, features, latent_from=teachers, negatives=negatives, **SETTINGS | options
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc")
    parser.add_argument("classes", nargs="+")
    parser.add_argument("--latent-from", type=Path, help="the folder of CLASS_final.mat files")
    parser.add_argument("--features", choices=["hsc", "hog"], default="hsc")
    parser.add_argument("--parts", type=int, default=8, help="0 for root filters alone")
    parser.add_argument(
        "--splits",
        nargs=3,
        default=SPLITS,
        metavar="SPLIT",
        help="of the positives, the negatives and the evaluation",
    )
    parser.add_argument("--output", type=Path, default="voc-models")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

    positives, negatives, test = (hf.datasets.load_voc(args.voc, split) for split in args.splits)
    args.output.mkdir(parents=True, exist_ok=True)
    features = hf.HSC() if args.features == "hsc" else hf.HOG()
    options = {"n_parts": args.parts, "checkpoint": args.output / "checkpoint.npz"}
    detectors = train(positives, negatives, args.classes, features, args.latent_from, **options)
    for name, detector in detectors.items():
        detector.save(args.output / f"{name}.npz")
        hf.plot.model(detector).savefig(args.output / f"{name}.png")
    options["checkpoint"].unlink()

    for name, curve in hf.evaluation.evaluate_detectors(detectors, test).items():
        print(
            f"{name}: 11-point AP {100 * curve.ap_voc2007:.1f}, area AP {100 * curve.ap_area:.1f}, "
            f"trained in {detectors[name].report.seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
