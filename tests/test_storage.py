import errno
import json
import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from killed_run import train_in
from scenes import assert_same_detections, exercise, random_detector

import hscfeat as hf
from hscfeat import _archive

STORED = Path(__file__).with_name("stored")


class Brightness(hf.Extractor):
    cell_size, n_channels = 8, 1

    def extract(self, planes, cell_sizes):
        height, width = planes.shape[1:]
        return [
            planes[0, : height // s * s : s, : width // s * s : s, None] / 255 for s in cell_sizes
        ]

    def get_state(self):
        return {"kind": "Brightness"}


def test_a_detector_survives_saving(detector, unseen, photo, rng, tmp_path):
    features = hf.Stacked([hf.HSC(projection="bundled"), hf.HOG()], [1, 3])
    parts = random_detector(features, rng, label="$é/", threshold=-1, overlap=0.3, box_voting=True)
    for original, image in ((detector, unseen[0]), (parts, photo)):
        original.save(tmp_path / "model")
        loaded = hf.load(tmp_path / "model")
        assert_same_detections(loaded.detect(image), original.detect(image))
        assert (loaded.label, str(loaded.report)) == (original.label, str(original.report))


def test_a_users_own_feature(photo, rng, tmp_path):
    detector = random_detector(hf.Stacked([Brightness(), hf.HOG()]), rng, threshold=-1)
    detector.save(tmp_path / "own.npz")
    loaded = hf.load(tmp_path / "own.npz", features=Brightness())
    assert_same_detections(loaded.detect(photo), detector.detect(photo))
    with pytest.raises(ValueError, match="'Brightness', which is not built in"):
        hf.load(tmp_path / "own.npz")


def test_a_full_disk_keeps_the_earlier_file(detector, tmp_path, monkeypatch):
    hf.HOG(4).save(tmp_path / "model.npz")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        detector.save(tmp_path / "model.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["model.npz"]
    assert hf.load(tmp_path / "model.npz") == hf.HOG(4)


def test_damaged_newer_and_pickled_files_are_refused(detector, tmp_path):
    path = tmp_path / "model.npz"
    detector.save(path)
    whole, members = path.read_bytes(), dict(np.load(path))
    for content in (b"", whole[:100], whole[:-30]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.npz is not a usable"):
            hf.load(path)
    for change, message in (
        ({"format_version": 3}, "upgrade hscfeat"),
        ({"state": np.array([print])}, "allow_pickle"),
        ({"state": np.frombuffer(json.dumps([]).encode(), np.uint8)}, "not a usable"),
    ):
        np.savez(path, **members | change)
        with pytest.raises(ValueError, match=message):
            hf.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format_version.npy", b"\x93NUMPY\x01\x00\x03\x00{(\n")
    with pytest.raises(ValueError, match="not a usable"):
        hf.load(path)
    path.write_bytes(whole)
    with pytest.raises(ValueError, match="limit"), _archive.reading(path, max_bytes=100):
        pass


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("root", np.zeros((3, 4, 9)), "must have shape"),
        ("root", np.full((3, 4, 32), np.nan), "NaN"),
        ("anchors", np.full((2, 2), 1000), "anchored within"),
        ("deformations", np.zeros((2, 4)), "must be positive"),
        ("parts", np.zeros((2, 1, 1, 32)), "one number and shape"),
        ("margin", [9, 9], "margin"),
    ],
)
def test_an_inconsistent_model_is_refused(rng, tmp_path, name, value, message):
    state = random_detector(hf.HOG(), rng).get_state()
    state["components"][0][name] = value
    _archive.write(tmp_path / "model.npz", state)
    with pytest.raises(ValueError, match=message):
        hf.load(tmp_path / "model.npz")


def test_a_mat_file_that_crashes_its_reader_is_refused(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"model": np.arange(4.0)})
    content = bytearray((tmp_path / "a.mat").read_bytes())
    content[-40] = 200  # the type of the numbers
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(ValueError, match=r"cannot import .*a\.mat"):
        hf.load_dpm_release(tmp_path / "a.mat")


def test_detecting_loads_no_heavy_library():
    program = (
        "import sys, numpy, hscfeat;"
        "hscfeat.load_pretrained('pedestrian').detect(numpy.zeros((400, 400)));"
        "print({'cv2', 'matplotlib', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize(("name", "said"), [("baseline", "baseline"), ("mmx", "runs only")])
def test_the_environment_chooses_the_tier(name, said):
    command = [sys.executable, "-c", "import hscfeat; print(hscfeat.simd_tier())"]
    environment = os.environ | {"HSCFEAT_SIMD": name}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert said in (result.stdout or result.stderr)


@pytest.mark.parametrize("path", sorted(STORED.glob("v*.npz")), ids=lambda path: path.stem)
def test_files_of_each_format_version_open_and_give_their_results(path):
    expected = {}
    for results in STORED.glob("expected*.npz"):
        with np.load(results) as archive:
            expected |= archive
    found = exercise(hf.load(path), expected["image"])
    np.testing.assert_allclose(found, expected[path.stem], atol=2e-3)


def test_mangled_models_load_and_run_or_are_refused(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    with np.load(STORED / "expected.npz") as expected:
        image = expected["image"]
    patches = ["0", "-1", "7", "1e99", "NaN", "null", "[]", "true", '"x"', '{"$array": "array0"}']
    for path in sorted(STORED.glob("v1-*.npz")) * 25:
        members = dict(np.load(path))
        text = members["state"].tobytes().decode()
        values = list(
            re.finditer(r'\{"\$array": "\w+"\}|(?<=[ \[])([-\d.e]+|true|false|null)', text)
        )
        value = values[rng.integers(len(values))]
        text = text[: value.start()] + rng.choice(patches) + text[value.end() :]
        np.savez(
            tmp_path / "mangled.npz", **members | {"state": np.frombuffer(text.encode(), np.uint8)}
        )
        try:
            model = hf.load(tmp_path / "mangled.npz")
        except ValueError:
            refused += 1
        else:
            assert np.isfinite(exercise(model, image)).all(), (path.name, value)
    assert refused > 40


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("nth_write", [1, 5, 12, 99])
def test_a_run_killed_while_writing_loses_nothing(tmp_path, nth_write):
    """Checkpoints, cache entries and the model are all written through one rename."""
    command = [sys.executable, str(Path(__file__).with_name("killed_run.py")), str(tmp_path)]
    hf.HOG(4).save(tmp_path / "model.npz")
    assert subprocess.run([*command, str(nth_write)]).returncode == -signal.SIGKILL
    assert hf.load(tmp_path / "model.npz") == hf.HOG(4)
    resumed, expected = train_in(tmp_path), train_in(tmp_path / "afresh")
    np.testing.assert_array_equal(resumed.components[0].root, expected.components[0].root)
