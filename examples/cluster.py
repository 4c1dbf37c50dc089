"""Train a detector for each label, and run them all, on a Dask cluster.

python examples/cluster.py FOLDER [--scheduler ADDRESS]

Needs the cluster extra. Without --scheduler, two workers are started on this machine. Workers read
the images themselves, so they must see FOLDER under the same path.
"""

import argparse

import joblib
from distributed import Client

import hscfeat as hf

if __name__ == "__main__":  # local workers import this file
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--scheduler")
    args = parser.parse_args()

    images = hf.datasets.load_folder(args.folder)
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    client = Client(args.scheduler) if args.scheduler else Client(host="127.0.0.1", **local)
    with client, joblib.parallel_config(backend="dask"):
        detectors = hf.train_detectors(images)
        results = list(hf.detect_many(detectors, images))
    for label in detectors:
        print(f"{label}: {sum(len(result[label]) for result in results)} found")
