import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from scenes import make_scenes

import hscfeat as hf
from hscfeat import _kernels

matplotlib.use("Agg")
settings.register_profile(
    "quick",
    max_examples=20,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(params=_kernels.available_tiers())
def tier(request, monkeypatch):
    monkeypatch.setattr(_kernels, "active", _kernels.load_tier(request.param))


@pytest.fixture(scope="session")
def data():
    if "HSCFEAT_DATA" not in os.environ:
        pytest.skip("HSCFEAT_DATA is not set")
    return Path(os.environ["HSCFEAT_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def photo():
    import skimage.data

    pixels = skimage.data.astronaut()[30:190, 130:330].copy()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def scenes():
    return make_scenes(12, seed=0)


@pytest.fixture(scope="session")
def unseen():
    return make_scenes(8, seed=1)


@pytest.fixture(scope="session")
def detector(scenes):
    return hf.train_detector(scenes, "ring", hf.HOG(), n_parts=0)
