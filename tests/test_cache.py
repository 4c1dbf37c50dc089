import os

import numpy as np
import pytest
from scenes import assert_same_detections, random_detector

import hscfeat as hf
from hscfeat.datasets.images import read_planes


@pytest.mark.parametrize(("parts", "half_cells"), [(False, False), (True, False), (True, True)])
def test_cached_levels_are_within_half_a_step(photo, tmp_path, parts, half_cells):
    pyramid = hf.Pyramid(hf.HSC(projection="bundled"), 3, parts=parts, half_cells=half_cells)
    planes = read_planes(photo, False)
    cached = hf.PyramidCache(tmp_path).octaves(pyramid, planes, 1, "key")
    for ours, exact in zip(cached, pyramid.octaves(planes, 1), strict=True):
        assert (ours.index, ours.stride, ours.finest) == (exact.index, exact.stride, exact.finest)
        for name in ("cells", "part_cells")[: 1 + parts]:
            error = np.abs(getattr(ours, name) - getattr(exact, name))
            assert (error <= np.ptp(getattr(exact, name), axis=(0, 1)) / 500 + 1e-6).all()


def test_only_a_changed_image_or_feature_or_a_damaged_entry_is_recomputed(
    photo, rng, tmp_path, monkeypatch
):
    cache, detector = hf.PyramidCache(tmp_path), random_detector(hf.HOG(), rng, threshold=-1)
    first = detector.detect(photo, cache=cache)
    extract, calls = hf.HOG.extract, []
    monkeypatch.setattr(hf.HOG, "extract", lambda *args: calls.append(1) or extract(*args))

    def recomputes(detector, image):
        calls.clear()
        detector.detect(image, cache=cache)
        return bool(calls)

    assert not recomputes(detector, photo.copy())
    assert_same_detections(detector.detect(photo, cache=cache), first)
    retouched = photo.copy()
    retouched[3, 3] ^= 1
    assert recomputes(detector, retouched)
    assert recomputes(random_detector(hf.HOG(6), rng), photo)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:500])
    assert recomputes(detector, photo)
    assert_same_detections(detector.detect(photo, cache=cache), first)


def test_the_size_bound_spares_other_files(photo, rng, tmp_path):
    (tmp_path / "mine.pyramid").write_bytes(bytes(500_000))
    cache, detector = hf.PyramidCache(tmp_path, 300_000), random_detector(hf.HOG(), rng)
    for shift in range(8):
        detector.detect(np.roll(photo, shift), cache=cache)
    assert 600_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 800_000


def test_what_a_killed_writer_left_long_ago_is_removed(tmp_path):
    old, fresh = (tmp_path / f".{digit * 32}.partial" for digit in "01")
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    hf.PyramidCache(tmp_path)
    assert list(tmp_path.iterdir()) == [fresh]
