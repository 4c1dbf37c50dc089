import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.signal import convolve2d, correlate, correlate2d
from sklearn.utils.estimator_checks import check_estimator

import hscfeat as hf
from hscfeat.actions import person_windows, rectified_maps, vector_fields
from hscfeat.coding.convolutive import Activations, Patterns

LAMBDA_P, LAMBDA_H = 0.5, 0.2


def with_patterns(weights, **settings):
    vnmf = hf.VNMF(len(weights), weights.shape[-1], **settings)
    norms = np.sqrt(np.square(weights).sum(axis=(1, 2, 3), keepdims=True))
    vnmf.components_ = (weights / norms).astype(np.float32)
    return vnmf


def on_support(frame, side):
    return np.pad(frame, [(0, 0), (side - 1,) * 2, (side - 1,) * 2]).astype(float)


def equation_1(frame, weights, dense):
    """Summed over each placed pattern in turn, as the paper writes it."""
    side, partial = weights.shape[-1], []
    for j, y, x in np.argwhere(dense):
        partial.append(on_support(0 * frame, side))
        partial[-1][:, y : y + side, x : x + side] = dense[j, y, x] * weights[j]
    rebuilt = np.sum(partial, axis=0)
    overlap = sum((part * (rebuilt - part)).sum() for part in partial)
    misfit = np.square(on_support(frame, side) - rebuilt).sum()
    return misfit / 2 + LAMBDA_P / 2 * overlap + LAMBDA_H * dense.sum()


def gradient_parts(frame, weights, dense, lambda_p=LAMBDA_P):
    """The negative and the positive part of dE/dH."""
    rebuilt = sum(
        np.stack([convolve2d(h, channel) for channel in w])
        for w, h in zip(weights.astype(float), dense, strict=True)
    )
    negative, overlap = (
        np.stack([correlate(maps, w, "valid")[0] for w in weights])
        for maps in (on_support(frame, weights.shape[-1]), rebuilt)
    )
    return negative, (1 + lambda_p) * overlap - lambda_p * dense + LAMBDA_H


def violation(frame, vnmf, dense):
    negative, positive = gradient_parts(frame, vnmf.components_, dense, vnmf.lambda_p)
    return np.abs(np.minimum(dense, positive - negative)).max()


def random_problem(seed, n=3, channels=2, side=4, shape=(7, 9), **settings):
    rng = np.random.default_rng(seed)
    weights = rng.random((n, channels, side, side)) ** 4 * (
        rng.random((n, channels, side, 1)) > 0.3
    )
    weights[:, 0, 0, 0] += 0.1
    frame = rng.random((channels, *shape)) * (rng.random((channels, *shape)) > 0.6)
    frame[:, :, : shape[1] // 3] = 0
    return with_patterns(weights, **settings), frame.astype(np.float32)


def test_energy_and_gradients_equal_equation_1(tier, rng):
    vnmf, frame = random_problem(0)
    weights = vnmf.components_.astype(float)
    dense = (rng.random((3, 10, 12)) * (rng.random((3, 10, 12)) > 0.9)).astype(np.float32)
    assert vnmf.energy([frame], [dense])[0] == pytest.approx(equation_1(frame, weights, dense))

    def slope(of, index):
        step = np.zeros(of.shape)
        step[index] = 1e-4
        ends = [
            (weights + s, dense) if of is weights else (weights, dense + s) for s in (step, -step)
        ]
        return (equation_1(frame, *ends[0]) - equation_1(frame, *ends[1])) / 2e-4

    patterns = Patterns(vnmf.components_, LAMBDA_P, LAMBDA_H)
    negative, positive = patterns.pattern_gradient(frame, Activations.from_dense(dense))
    for index in np.ndindex(weights.shape):
        assert (positive - negative)[index] == pytest.approx(slope(weights, index), abs=1e-4)
    negative, positive = gradient_parts(frame, weights, dense)
    for index in list(np.ndindex(dense.shape))[::7]:
        assert (positive - negative)[index] == pytest.approx(slope(dense, index), abs=1e-4)


problems = st.tuples(
    st.integers(0, 99),
    st.integers(1, 9),
    st.integers(1, 4),
    st.sampled_from([2, 5, 16, 19]),
    st.tuples(st.integers(1, 24), st.integers(1, 150)),
)


@given(problems)
def test_the_kernel_equals_numpy_multiplicative_steps(tier, problem):
    vnmf, frame = random_problem(*problem, solver="multiplicative", max_steps=2, tol=0)
    side = vnmf.pattern_size
    dense = np.stack(
        [sum(map(correlate2d, on_support(frame, side), w, ["valid"] * 4)) for w in vnmf.components_]
    )
    dense[dense <= LAMBDA_H] = 0
    for _ in range(2):
        negative, positive = gradient_parts(frame, vnmf.components_, dense)
        dense *= negative / positive
    np.testing.assert_allclose(vnmf.transform([frame])[0], dense, rtol=1e-3, atol=1.5e-4)


@given(problems, st.sampled_from([0, 0.5]))
def test_coordinate_descent_meets_the_optimality_conditions(tier, problem, lambda_p):
    vnmf, frame = random_problem(*problem, lambda_p=lambda_p)
    assert violation(frame, vnmf, vnmf.transform([frame])[0]) < 1.05 * vnmf.tol


def test_without_the_overlap_penalty_both_solvers_agree():
    energies = [
        vnmf.energy([frame])[0]
        for solver in ("coordinate", "multiplicative")
        for vnmf, frame in [random_problem(1, lambda_p=0, tol=1e-4, max_steps=9999, solver=solver)]
    ]
    assert energies[0] == pytest.approx(energies[1], rel=1e-3)


def test_an_activation_places_its_patterns_last_pixel(tier):
    vnmf, _ = random_problem(2)
    dense = np.zeros((1, 3, 13, 13))
    dense[0, 1, 5, 7] = 2
    maps = vnmf.inverse_transform(dense)
    np.testing.assert_array_equal(maps[0, :, 2:6, 4:8], 2 * vnmf.components_[1])
    np.testing.assert_allclose(vnmf.transform(maps), dense * (1 - LAMBDA_H / 2), atol=0.02)


@pytest.mark.parametrize("channels", [1, 3])
def test_planted_patterns_are_recovered_up_to_a_shift(rng, channels):
    planted = np.zeros((3, channels, 9, 9))
    planted[0, 0, 4, 1:8] = planted[0, -1, 1:8, 4] = 1
    planted[1, -1, range(1, 8), range(1, 8)] = 1
    planted[2, 0, 2:7, 2:7] = 1 - np.pad(np.ones((3, 3)), 1)
    truth = with_patterns(planted)
    maps = truth.inverse_transform(3.0 * (rng.random((40, 3, 64, 64)) < 6e-4))
    learned = hf.VNMF(4, 9, random_state=0).fit(maps).components_
    for pattern in truth.components_:
        assert max(correlate(each, pattern)[channels - 1].max() for each in learned) > 0.95


@pytest.mark.parametrize("kind", ["gradient", "flow"])
def test_real_frames_end_at_an_optimum_with_a_descriptor(data, kind):
    windows = person_windows(hf.datasets.load_weizmann(data / "weizmann")[0])
    fields = vector_fields(windows, kind, range(len(windows)))
    maps = rectified_maps(fields, kind)
    vnmf = hf.VNMF(n_batches=15, random_state=0).fit(maps)
    for frame, dense in zip(maps[::9], vnmf.transform(maps[::9]), strict=True):
        assert violation(frame, vnmf, dense) < 1.05 * vnmf.tol
    assert hf.VNMFBlocks(vnmf, kind).describe(fields).sum(axis=(1, 2, 3)).min() > 20


def test_learning_is_repeatable_and_survives_saving(rng, tmp_path):
    maps = rng.random((9, 20, 20)) ** 6
    one, two = (hf.VNMF(2, 4, n_batches=4, random_state=1, n_jobs=n).fit(maps) for n in (1, 2))
    one.save(tmp_path / "vnmf.npz")
    np.testing.assert_array_equal(
        hf.load(tmp_path / "vnmf.npz").transform(maps), two.transform(maps)
    )


@pytest.mark.parametrize("solver", ["coordinate", "multiplicative"])
def test_a_zero_map_has_no_activations(solver):
    vnmf, frame = random_problem(0, solver=solver)
    assert not vnmf.transform([0 * frame]).any()


def test_refusals():
    vnmf, frame = random_problem(0)
    for maps, message in (
        (-frame[None], "non-negative"),
        (frame[None] * np.nan, "finite"),
        (frame[None, :1], r"shape \(n, 2, height, width\)"),
    ):
        with pytest.raises(ValueError, match=message):
            vnmf.transform(maps)
    with pytest.raises(ValueError, match="all zero"):
        hf.VNMF().fit(np.zeros((2, 20, 20)))


def test_sparse_coding_equals_non_negative_least_squares(rng):
    atoms = rng.random((5, 60)) ** 8
    samples = (rng.random((300, 5)) * (rng.random((300, 5)) < 0.4)) @ atoms
    coder = hf.NonNegativeSparseCoding(5, alpha=0, max_iter=100, random_state=0).fit(samples)
    np.testing.assert_allclose(coder.transform(samples) @ coder.components_, samples, atol=0.02)
    others, basis = rng.random((9, 60)), coder.components_.T.astype(float)
    shifted = others - 0.3 * np.linalg.pinv(basis).sum(axis=0)  # absorbs the penalty
    expected = [nnls(basis, sample)[0] for sample in shifted]
    np.testing.assert_allclose(coder.set_params(alpha=0.3).transform(others), expected, atol=1e-3)


@pytest.mark.filterwarnings("ignore")
def test_sparse_coding_is_a_scikit_learn_estimator():
    results = check_estimator(hf.NonNegativeSparseCoding(2), on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []
