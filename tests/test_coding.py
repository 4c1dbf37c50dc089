import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import orthogonal_mp
from sklearn.utils.estimator_checks import check_estimator

import hscfeat as hf


def unit_atoms(rng, n, d):
    atoms = rng.normal(size=(n, d))
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


@pytest.mark.parametrize("sparsity", [1, 2, 4, 8])
def test_omp_equals_scikit_learn(tier, rng, sparsity):
    atoms, signals = unit_atoms(rng, 100, 25), rng.normal(size=(200, 25))
    expected = orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=sparsity).T
    np.testing.assert_allclose(
        hf.batch_omp(signals, atoms, sparsity).toarray(), expected, atol=1e-4
    )


@given(st.integers(0, 30), st.integers(3, 70), st.integers(5, 40), st.integers(1, 3))
def test_omp_equals_the_definition_for_any_shape(tier, n, n_atoms, d, sparsity):
    rng = np.random.default_rng([n, n_atoms, d])
    atoms, signals = unit_atoms(rng, n_atoms, d), rng.normal(size=(n, d))
    expected = np.reshape([reference.omp(s, atoms, sparsity) for s in signals], (n, n_atoms))
    codes = hf.batch_omp(np.asfortranarray(signals), atoms[::-1], sparsity).toarray()
    np.testing.assert_allclose(codes[:, ::-1], expected, atol=1e-4)


def test_scaled_repeated_and_zero_atoms_give_the_same_fit(tier, rng):
    atoms, signals = unit_atoms(rng, 6, 10), rng.normal(size=(50, 10))
    messy = np.vstack([np.zeros(10), atoms * rng.uniform(1e-3, 1e3, (6, 1)), atoms, -atoms])
    expected = hf.batch_omp(signals, atoms, 6) @ atoms
    np.testing.assert_allclose(hf.batch_omp(signals, messy, 9) @ messy, expected, atol=1e-4)


def test_omp_stops_at_an_exact_fit(tier, rng):
    atoms = unit_atoms(rng, 20, 10)
    codes = hf.batch_omp([np.zeros(10), 2 * atoms[7]], atoms, 4)
    assert codes.indices.tolist() == [7]
    assert codes[1, 7] == pytest.approx(2)


def test_threads_do_not_change_the_codes(rng):
    atoms, signals = unit_atoms(rng, 100, 25), rng.normal(size=(30001, 25))
    one, three = (hf.batch_omp(signals, atoms, 2, n_jobs=n) for n in (1, 3))
    assert (one != three).nnz == 0


@pytest.mark.parametrize(
    ("signals", "atoms", "sparsity", "message"),
    [
        (np.ones((2, 9)), np.ones((4, 9)), 5, "is 5, but there are 4 atoms"),
        (np.ones((2, 3)), np.ones((9, 3)), 5, "is 5, but there are 3 dimensions"),
        (np.ones((2, 4)), np.ones((9, 3)), 1, r"signals must have shape \(n, 3\)"),
        (np.full((2, 3), np.nan), np.ones((9, 3)), 1, "signals holds NaN"),
        (np.ones((2, 3)), np.full((9, 3), np.inf), 1, "dictionary holds NaN, infinity"),
    ],
)
def test_omp_refusals(signals, atoms, sparsity, message):
    with pytest.raises(ValueError, match=message):
        hf.batch_omp(signals, atoms, sparsity)


@pytest.mark.parametrize("sparsity", [1, 3])
def test_ksvd_recovers_a_planted_dictionary(rng, sparsity):
    atoms = unit_atoms(rng, 50, 20)
    chosen = rng.random((3000, 50)).argsort(axis=1)[:, :sparsity]
    signals = np.einsum("nk,nkd->nd", rng.normal(size=chosen.shape), atoms[chosen])
    signals += rng.normal(0, 0.01, signals.shape)
    ksvd = hf.KSVD(50, sparsity, max_iter=80, random_state=0).fit(signals)
    assert (np.abs(atoms @ ksvd.components_.T).max(axis=1) > 0.99).mean() >= 0.9
    rebuilt = ksvd.inverse_transform(ksvd.transform(signals))
    assert np.linalg.norm(rebuilt - signals) < 0.25 * np.linalg.norm(signals)


def test_ksvd_with_one_atom_is_the_svd(rng):
    signals = rng.normal(size=(300, 6)) * [5, 1, 1, 1, 1, 1]
    atom = hf.KSVD(1, random_state=0).fit(signals).components_[0]
    assert abs(atom @ np.linalg.svd(signals)[2][0]) == pytest.approx(1, abs=1e-5)


def test_ksvd_says_when_the_signals_are_too_few(rng):
    signals = np.tile(rng.normal(size=(3, 9)), (20, 1))
    with pytest.warns(ConvergenceWarning, match="only 3 distinct signals for 10 atoms"):
        ksvd = hf.KSVD(10, random_state=0).fit(signals)
    assert ksvd.errors_[-1] < 1e-9


@pytest.mark.filterwarnings("ignore")
def test_ksvd_is_a_scikit_learn_estimator():
    results = check_estimator(hf.KSVD(2, max_iter=5), on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []


def test_kmeans_finds_directions_whatever_the_contrast(rng):
    atoms = unit_atoms(rng, 4, 9)
    patches = atoms[rng.integers(4, size=400)] * rng.uniform(0, 5, (400, 1))
    learned = hf.kmeans_dictionary(patches, 4, random_state=0)
    assert (atoms @ learned.T).max(axis=1).min() > 0.999


def test_patches_are_centred_and_repeatable(photo):
    patches = hf.sample_patches([photo, photo[::-1]], 7, 501, random_state=1, n_jobs=2)
    assert patches.shape == (501, 49)
    assert np.abs(patches.mean(axis=1)).max() < 1e-6 < patches.std()
    again = hf.sample_patches([photo, photo[::-1]], 7, 501, random_state=1, n_jobs=1)
    np.testing.assert_array_equal(patches, again)
