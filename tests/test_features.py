import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import hscfeat as hf
from hscfeat.datasets.images import read_planes, resample

FEATURES = {
    "hog": hf.HOG(),
    "hsc": hf.HSC(),
    "hsc-3-atoms": hf.HSC(n_nonzero_coefs=3),
    "projected": hf.HSC(projection=np.eye(300)[::7] - np.eye(300)[1::7]),
    "stacked": hf.Stacked([hf.HSC(signed=False), hf.Projected(hf.HOG(), np.eye(31)[:5])]),
}
every_feature = pytest.mark.parametrize("features", FEATURES.values(), ids=FEATURES)
sides = st.integers(9, 70)


@given(sides, sides, st.sampled_from([3, 5, 9]), st.integers(3, 37), st.integers(1, 3))
def test_pixel_codes_are_omp_of_the_centred_patches(tier, height, width, side, n_atoms, sparsity):
    rng = np.random.default_rng([height, width])
    grey, atoms = rng.random((height // 3, width)), rng.normal(size=(n_atoms, side * side))
    codes = hf.HSC(atoms, sparsity).codes(grey).toarray()
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    expected = [reference.omp(p, atoms, sparsity) for p in reference.centred_patches(grey, side)]
    # A near tie may go either way in single precision.
    assert (np.abs(codes - expected).max(axis=1) < 1e-4).mean() > 0.995


@given(
    sides, sides, st.integers(1, 9), st.sampled_from([0.25, 0.4, 1]), st.booleans(), st.booleans()
)
def test_hsc_pools_its_codes_as_defined(tier, height, width, cell, power, signed, soft):
    rng = np.random.default_rng([height, width])
    grey = rng.random((height, width)) * np.logspace(-6, 0, width)  # across the norm's floor
    atoms = rng.normal(size=(height // 2, 25))
    hsc = hf.HSC(atoms, 1 + cell % 2, cell, power, signed, soft_binning=soft)
    codes = hsc.codes(grey).toarray().reshape(height, width, -1).astype(float)
    np.testing.assert_allclose(
        hsc(grey), reference.hsc(codes, cell, power, signed, soft), atol=1e-4
    )


@given(sides, sides, st.integers(1, 9), st.sampled_from([(), (3,)]))
def test_hog_equals_its_definition(tier, height, width, cell, channels):
    image = np.random.default_rng(width).integers(0, 256, (height, width, *channels), np.uint8)
    np.testing.assert_allclose(hf.HOG(cell)(image), reference.hog(image, cell), atol=1e-5)


def test_hog_of_a_photograph_equals_its_definition(tier, photo):
    np.testing.assert_allclose(hf.HOG()(photo), reference.hog(photo, 8), atol=1e-5)


def test_a_stack_is_its_weighted_members_side_by_side(tier, photo):
    members = [hf.HOG(), hf.HSC(), hf.Projected(hf.HOG(), np.eye(31)[:1]), hf.Stacked([hf.HOG()])]
    weights = [2, 1, 0.5, 4]
    expected = np.dstack([w * member(photo) for member, w in zip(members, weights, strict=True)])
    np.testing.assert_allclose(hf.Stacked(members, weights)(photo), expected, atol=1e-4)


def test_the_mirror_permutation_describes_the_mirrored_image(rng):
    image, both = rng.random((40, 48)), hf.Stacked([hf.HOG(), hf.HOG()])
    mirrored = both(image)[:, ::-1, both.mirror_permutation]
    np.testing.assert_allclose(both(image[:, ::-1]), mirrored, atol=1e-5)
    assert FEATURES["stacked"].mirror_permutation is None


@pytest.mark.parametrize("n", [1, 17, 100])
def test_projection_is_a_plain_product(tier, photo, rng, n):
    basis = rng.normal(size=(n, 300))
    expected = hf.HSC()(photo) @ basis.T
    np.testing.assert_allclose(hf.HSC(projection=basis)(photo), expected, atol=1e-4)
    np.testing.assert_allclose(hf.Projected(hf.HSC(), basis)(photo), expected, atol=1e-4)


@every_feature
@pytest.mark.parametrize("value", [0.1, 0.737, (0.3, 0.71, 0.9)])
def test_a_flat_image_gives_exact_zeros_at_every_level(tier, features, value):
    levels = hf.Pyramid(features, 3, zoom=1.3, parts=True)(np.full((61, 83, 3), value))
    assert len(levels) > 6
    assert not any(level.cells.any() or level.part_cells.any() for level in levels)


@every_feature
def test_a_flat_region_beside_detail_stays_zero(features, photo):
    image = photo.copy()
    image[:, :100] = 77, 131, 201
    for level in hf.Pyramid(features, 4)(image)[:5]:
        assert not level.cells[:, : int(100 / level.stride) - 2].any()
        assert level.cells[:, -1].any()


@pytest.mark.parametrize("features", [hf.HOG(7), hf.HSC(cell_size=7)])
def test_a_shift_by_a_cell_shifts_the_features(features, photo):
    whole, shifted = features(photo), features(photo[7:, 14:])
    assert whole.shape[:2] == (160 // 7, 200 // 7)
    np.testing.assert_allclose(shifted[2:, 2:], whole[3:, 4:], atol=1e-5)


@given(
    sides,
    sides,
    st.floats(0.2, 5),
    st.sampled_from([0.3, 1, 1.07, 1.99, 2, 3.4]),
    st.floats(-30, 60),
)
def test_resampling_averages_areas(tier, rows, columns, step_y, step_x, origin):
    planes = np.random.default_rng(rows).random((3, 41, 57), np.float32)
    arguments = planes, (rows, columns), (step_y, step_x), (origin / 2, round(origin))
    np.testing.assert_allclose(resample(*arguments), reference.resample(*arguments), atol=1e-5)


def test_parts_lie_one_octave_finer(photo):
    levels = hf.Pyramid(hf.HOG(), 2, parts=True)(photo)
    np.testing.assert_array_equal(levels[0].cells, hf.HOG()(photo))
    np.testing.assert_array_equal(levels[0].part_cells, hf.HOG(4)(photo))
    np.testing.assert_allclose([level.stride for level in levels[:4]], 8 * 2 ** (np.arange(4) / 2))
    for finer, level in zip(levels, levels[2:], strict=False):
        assert level.part_cells is finer.cells
    extra = hf.Pyramid(hf.HOG(), 2, parts=True, extra_octave=True)(photo)
    np.testing.assert_array_equal(extra[0].part_cells, hf.HOG(2)(photo))
    np.testing.assert_array_equal(extra[3].cells, levels[1].cells)


@pytest.mark.parametrize("extra_octave", [False, True])
def test_half_cells_come_from_each_levels_own_image(photo, extra_octave):
    pyramid = hf.Pyramid(hf.HOG(), 1, parts=True, extra_octave=extra_octave, half_cells=True)
    levels = pyramid(photo)[extra_octave:]
    assert len(levels) > 2
    planes = read_planes(photo, color=True)
    for level in levels:
        finer, cells = hf.HOG().extract(planes, [4, 8])
        np.testing.assert_array_equal(level.cells, cells)
        np.testing.assert_array_equal(level.part_cells, finer)
        assert level.finest
        if level is not levels[-1]:
            following = levels[levels.index(level) + 1].cells.shape
            planes = resample(planes, (8 * following[0], 8 * following[1]), (2, 2))


@every_feature
def test_features_survive_saving(features, photo, tmp_path):
    features.save(tmp_path / "features.npz")
    loaded = hf.load(tmp_path / "features.npz")
    assert loaded == features != hf.HOG(4)
    np.testing.assert_array_equal(loaded(photo), features(photo))


@pytest.mark.parametrize("method", ["ksvd", "kmeans"])
def test_learned_atoms_have_unit_norm_and_zero_mean(photo, method):
    hsc = hf.HSC.learn([photo], 20, 3, n_patches=3000, method=method, random_state=0, cell_size=4)
    np.testing.assert_allclose(np.linalg.norm(hsc.dictionary, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(hsc.dictionary.mean(axis=1), 0, atol=1e-5)
    assert hsc(photo).shape == (40, 50, 60)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hf.HSC(np.ones((4, 16))), "odd side"),
        (lambda: hf.HSC(power=0), "power"),
        (lambda: hf.HSC(projection=np.ones((5, 100))), r"projection must have shape \(n, 300\)"),
        (lambda: hf.HSC(np.ones((100, 25)), projection="bundled"), "model_projection"),
        (lambda: hf.HOG(0), "cell_size"),
        (lambda: hf.Stacked([hf.HOG(4), hf.HOG(8)]), "one cell size"),
        (lambda: hf.Stacked([hf.HOG()], [1, 2]), "weights must have shape"),
        (lambda: hf.Stacked([hf.HOG()], [0]), "each weight"),
        (lambda: hf.HOG()(np.zeros((7, 30))), "at least 8x8"),
        (lambda: hf.Pyramid(hf.HOG(7), parts=True), "multiple of 2"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
