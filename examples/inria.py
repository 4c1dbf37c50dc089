"""Train root-only pedestrian detectors on INRIA, and print their AP: the HSC paper's table 1.

python examples/inria.py INRIA_FOLDER [--models hog hsc5 hsc7] [--output FOLDER]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

import hscfeat as hf

# Patch size, atoms, and the paper's AP.
MODELS = {
    "hog": (0, 0, 80.2),
    "hsc3": (3, 100, 80.7),
    "hsc5": (5, 150, 84.0),
    "hsc7": (7, 300, 84.9),
}
SETTINGS = {
    "recipe": "paper",
    "n_components": 1,
    "n_parts": 0,
    "root_shape": (15, 7),
    "context": 1.25,
    "zoom": 1,
    "C": 0.006,
}


def vary_sharpness(image, random, most):
    """The crops were all resized alike, and HSC would take their sharpness for a person."""
    if image.complete:
        return image
    pixels = image.read().astype(np.float32)
    detail = pixels - gaussian_filter(pixels, 0.7, axes=(0, 1))
    sharpened = np.clip(pixels + random.uniform(0, most) * detail, 0, 255)
    return replace(image, image=sharpened.round().astype(np.uint8))


def learn_features(images, patch_size, n_atoms, **options):
    if not n_atoms:
        return hf.HOG()
    return hf.HSC.learn(images, n_atoms, patch_size, random_state=0, **options)


def train(images, features, sharpening=1.5, **options):
    random = np.random.default_rng(0)
    varied = [vary_sharpness(image, random, sharpening) for image in images]
    mirror = images[0].complete  # the crops come with their mirror images
    return hf.train_detector(varied, "person", features, mirror=mirror, **SETTINGS | options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inria")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["hog", "hsc5", "hsc7"])
    parser.add_argument("--output", type=Path, help="a folder for the models and their curves")
    args = parser.parse_args()

    images, test = (hf.datasets.load_inria(args.inria, split) for split in ("train", "test"))
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
    print(f"{len(images)} training and {len(test)} test images, on the {hf.simd_tier()} kernels")

    curves = {}
    for name in args.models:
        patch_size, n_atoms, published = MODELS[name]
        began = time.perf_counter()
        detector = train(images, learn_features(images, patch_size, n_atoms))
        seconds = time.perf_counter() - began
        if args.output:
            detector.save(args.output / f"{name}.npz")
        curves[name] = curve = hf.evaluation.evaluate_detector(detector, test)
        precision, recall, _ = curve.at(detector.threshold)
        print(
            f"{name}: 11-point AP {100 * curve.ap_voc2007:.1f} (paper {published}), "
            f"area AP {100 * curve.ap_area:.1f}; precision {precision:.2f} and recall {recall:.2f} "
            f"at its threshold; trained in {seconds:.0f} s",
            flush=True,
        )
    if args.output:
        hf.plot.precision_recall(curves).figure.savefig(args.output / "precision_recall.png")


if __name__ == "__main__":
    main()
