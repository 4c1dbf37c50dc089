"""A real Dask cluster of two worker processes, on loopback."""

import os
import signal
from dataclasses import replace

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from PIL import Image
from scenes import assert_same_detections

import hscfeat as hf

pytestmark = pytest.mark.slow
QUICK = {"features": hf.HOG(), "n_parts": 2, "passes": 1}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def files(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for scene in scenes:
        Image.fromarray(scene.read()).save(folder / f"{scene.name}.png")
    return [replace(scene, image=folder / f"{scene.name}.png") for scene in scenes]


@pytest.fixture
def remotely(client, monkeypatch):
    def run(function):
        """Reading an image in this process fails, so only paths can have been sent."""
        with monkeypatch.context() as patch, joblib.parallel_config(backend="dask"):
            patch.setattr(Image, "open", None)
            return function()

    return run


def kill_a_worker(client):
    os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)


def test_detection_and_caching_survive_a_killed_worker(client, remotely, detector, files, tmp_path):
    def detect(folder, kill=False):
        cache, found = hf.PyramidCache(tmp_path / folder), []
        for result in hf.detect_many({"": detector}, files * 5, threshold=-1, cache=cache):
            found.append(result[""])
            if kill and len(found) == 3:
                kill_a_worker(client)
        return found

    for ours, local in zip(remotely(lambda: detect("a", kill=True)), detect("b"), strict=True):
        assert_same_detections(ours, local)
    assert len(list(tmp_path.glob("a/*.pyramid"))) == len(list(tmp_path.glob("b/*.pyramid"))) > 0


def test_classes_train_apart_to_the_same_models(remotely, files, tmp_path):
    options = QUICK | {"left_right": False}
    apart = remotely(lambda: hf.train_detectors(files, checkpoint=tmp_path / "run", **options))
    for label, local in hf.train_detectors(files, **options).items():
        np.testing.assert_array_equal(apart[label].components[0].parts, local.components[0].parts)
        assert apart[label].threshold == local.threshold


def test_folds(remotely, files):
    def validate():
        return hf.evaluation.cross_validate(files, "ring", 2, **QUICK | {"n_parts": 0})

    np.testing.assert_array_equal(remotely(validate).curve.scores, validate().curve.scores)
