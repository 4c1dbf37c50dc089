"""An outside check of HOG, the pyramid, inference and the evaluator: the DPM releases' own models.

python benchmarks/released_models.py VOC_FOLDER MODELS_FOLDER

MODELS_FOLDER holds release4/ and release5/. Exits with 1 if an AP is over 1.5 from the published.
"""

import argparse
import sys
from pathlib import Path

import hscfeat as hf

PUBLISHED = {"release4/bicycle": 59.5, "release4/car": 57.9, "release5/bicycle": 60.3}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("models", type=Path)
args = parser.parse_args()

detectors = {name: hf.load_dpm_release(args.models / f"{name}_final.mat") for name in PUBLISHED}
test = hf.datasets.load_voc(args.voc, "test")
results = hf.evaluation.evaluate_detectors(detectors, test, exact=True)
for name, result in results.items():
    print(f"{name}: 11-point AP {100 * result.ap_voc2007:.1f}, published {PUBLISHED[name]}")
sys.exit(any(abs(100 * r.ap_voc2007 - PUBLISHED[name]) > 1.5 for name, r in results.items()))
