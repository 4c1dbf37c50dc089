import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from sklearn.svm import LinearSVC

from hscfeat.detection.solver import Examples, LinearSvm


def make_examples(rng, n, width=64, used=64):
    halves = []
    for positive in (True, False):
        values = np.zeros((n // 2, width), np.float32)
        values[:, :used] = rng.normal(0.15 * positive, 1, (n // 2, used))
        tails = np.c_[np.ones(n // 2), rng.normal(-0.5 * positive, 1, n // 2)]
        halves.append(Examples.quantize(values, tails, positive))
    examples = Examples.join(halves)
    examples.windows[:] = examples.sources[:] = np.arange(n)
    return examples


def signed_vectors(examples):
    return np.c_[examples.rows * examples.scales[:, None].astype(float), examples.tails]


def solve(examples, floors=(-np.inf, -np.inf), costs=(0.05, 0.1), capacity=None):
    svm = LinearSvm(examples.rows.shape[1], np.array(floors), capacity or len(examples), costs)
    svm.add(examples)
    svm.optimize(1e-5, [0])
    return svm


def test_quantisation_is_within_half_a_step(tier, rng):
    values = rng.normal(size=(9, 128)).astype(np.float32)
    values[0] = 0
    examples = Examples.quantize(values, np.ones((9, 1)), positive=False, gain=2)
    vectors = signed_vectors(examples)
    assert (np.abs(vectors[:, :-1] + 2 * values) <= 0.501 * -examples.scales[:, None]).all()
    np.testing.assert_allclose(examples.norms, np.square(vectors).sum(axis=1), rtol=1e-5)


def test_the_solver_reaches_the_objective_of_linear_svc(tier, rng):
    examples = make_examples(rng, 400, 128, 100)
    svm, signed = solve(examples), signed_vectors(examples)
    labels = np.where(examples.positive, 1, -1)
    peer = LinearSVC(
        loss="hinge", C=0.05, class_weight={1: 2}, fit_intercept=False, tol=1e-8, max_iter=10**6
    ).fit(signed * labels[:, None], labels)

    def objective(w):
        return w @ w / 2 + np.where(labels > 0, 0.1, 0.05) @ np.maximum(1 - signed @ w, 0)

    ours = objective(np.r_[svm.weights, svm.tail_weights])
    assert ours == pytest.approx(objective(peer.coef_[0]), rel=1e-4)
    assert svm.objective == pytest.approx(ours, rel=1e-4)
    assert svm.gap <= 1e-5


def test_shared_slacks_and_floors_reach_the_optimum(tier, rng):
    examples = make_examples(rng, 60, used=6)
    examples.variants[:], examples.windows[:] = np.arange(60), np.arange(60) // 3
    svm = solve(examples, floors=(-np.inf, 0.2))
    signed = signed_vectors(examples)[:, [*range(6), -2, -1]]
    costs = np.repeat([0.1, 0.05], 10)
    optimum = minimize(
        lambda v: v[:8] @ v[:8] / 2 + costs @ v[8:],
        np.ones(28),
        bounds=[(None, None)] * 7 + [(0.2, None)] + [(0, None)] * 20,
        constraints=LinearConstraint(np.c_[signed, np.eye(20)[examples.windows]], 1),
        tol=1e-10,
    )
    assert svm.tail_weights[1] == 0.2
    assert svm.objective == pytest.approx(optimum.fun, rel=1e-4)


def test_a_full_cache_keeps_its_positives_and_its_weights_stay_true(rng):
    examples = make_examples(rng, 200)
    svm = solve(examples[:110], capacity=130)
    for first in range(110, 200, 15):
        svm.add(examples[first : first + 15])
        svm.optimize(0.01, [0])
    assert svm.live.sum() == 130
    assert svm.cache.positive[svm.live].sum() == 100
    expected = svm.alphas @ signed_vectors(svm.cache)
    np.testing.assert_allclose(np.r_[svm.weights, svm.tail_sums], expected, atol=1e-5)


def test_a_known_example_is_not_added_again(rng):
    examples = make_examples(rng, 20)
    svm = solve(examples, capacity=50)
    svm.add(examples[5:])
    assert svm.live.sum() == 20


def test_leaving_images_out_equals_never_seeing_them(rng):
    examples = make_examples(rng, 100)
    whole = solve(examples)
    before = whole.weights.copy()
    part = whole.without(np.arange(0, 100, 2))
    part.optimize(1e-5, [0])
    np.testing.assert_allclose(part.weights, solve(examples[1::2]).weights, atol=3e-3)
    np.testing.assert_array_equal(whole.weights, before)
