"""Pursuit and dictionary learning beside SPAMS, the ksvd package and scikit-learn."""

import time
import warnings
from functools import partial

import numpy as np
import spams
from ksvd import ApproximateKSVD
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.feature_extraction.image import extract_patches_2d
from timing import Row, check, data_folder, peak_megabytes, photograph

import hscfeat as hf

# Patch size, atoms, non-zeros, and the speed-up wanted over SPAMS.
PURSUITS = [(5, 100, 1, 7), (5, 100, 2, 3), (5, 100, 4, 3), (5, 100, 8, 3)]
PURSUITS += [(8, 256, 1, 2), (8, 256, 4, 2), (8, 256, 8, 2), (3, 25, 2, None), (9, 1000, 3, None)]
LEARNING = [(5, 100, 1), (5, 100, 4), (8, 256, 4)]
PEER_SECONDS = 4  # a peer's budget doubles until a run takes this long


def residual(signals, codes, atoms):
    return np.square(signals - codes @ atoms).sum() / np.square(signals).sum()


def spams_omp(signals, columns, sparsity):
    # Without eps and lambda1, spams-bin often returns empty codes.
    codes = spams.omp(signals.T, columns, L=sparsity, eps=0.0, lambda1=0.0, numThreads=1)
    check(codes.nnz > len(signals) / 2, "SPAMS gave empty codes")
    return codes.T


def numpy_omp(signals, atoms):
    products = signals @ atoms.T
    chosen = np.abs(products).argmax(axis=1)
    return chosen, products[np.arange(len(signals)), chosen]


def pursuit_rows(images, side, n_atoms, sparsity, target):
    signals = hf.sample_patches(images, side, 90_000 if side < 8 else 30_000, random_state=0)
    atoms = hf.KSVD(n_atoms, max_iter=20, random_state=0).fit(signals).components_
    ours = partial(hf.batch_omp, signals, atoms, sparsity, n_jobs=1)
    theirs = partial(spams_omp, signals, np.array(atoms.T, order="F"), sparsity)
    excess = residual(signals, ours(), atoms) / residual(signals, theirs(), atoms)
    check(0.97 < excess < 1.2, "SPAMS fits otherwise")  # it looks ahead when it picks an atom
    work = f"batch_omp: {len(signals)} of {side}x{side}, {sparsity} of {n_atoms} atoms"
    yield Row.timed(work, ours, f"SPAMS; our residual {excess - 1:+.0%}", theirs, target)
    if (side, sparsity) == (5, 1):
        check((numpy_omp(signals, atoms)[0] == np.abs(ours()).argmax(1)).mean() > 0.99, "NumPy")
        yield Row.timed(work, ours, "NumPy product, argmax", partial(numpy_omp, signals, atoms), 3)


def learn_ours(signals, n_atoms, sparsity, effort):
    return hf.KSVD(n_atoms, sparsity, max_iter=effort, random_state=0).fit(signals).components_


def learn_spams(signals, n_atoms, sparsity, effort):
    options = {"mode": 3, "iter": 16 * effort, "numThreads": 1, "verbose": False}
    return spams.trainDL(signals.T, K=n_atoms, lambda1=sparsity, **options).T


def learn_ksvd(signals, n_atoms, sparsity, effort):
    learner = ApproximateKSVD(n_atoms, 2 * effort, transform_n_nonzero_coefs=sparsity)
    return learner.fit(signals[: 30 * n_atoms]).components_  # on all, one round is over the budget


def learn_sklearn(signals, n_atoms, sparsity, effort):
    options = {"alpha": 0.2 / sparsity, "max_iter": 1, "tol": 0, "max_no_improvement": None}
    learner = MiniBatchDictionaryLearning(n_atoms, random_state=0, **options)
    return learner.fit(signals[: 1024 * effort]).components_


def learning_curve(learn, signals, held_out, n_atoms, sparsity, efforts):
    """Yield the milliseconds and the held-out residual at each effort."""
    for effort in efforts:
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            atoms = learn(signals, n_atoms, sparsity, effort)
        seconds = time.perf_counter() - began
        yield 1000 * seconds, residual(held_out, hf.batch_omp(held_out, atoms, sparsity), atoms)
        if seconds > PEER_SECONDS:
            return


def learning_rows(images, side, n_atoms, sparsity):
    """Each peer sets a goal, 1% above its best residual. Each side's time is that to reach it."""
    signals = hf.sample_patches(images[::2], side, 100_000, random_state=0)
    held_out = hf.sample_patches(images[1::2], side, 20_000, random_state=0)
    problem = signals, held_out, n_atoms, sparsity
    ours = list(learning_curve(learn_ours, *problem, [2, 5, *range(10, 101, 10)]))
    megabytes = peak_megabytes(partial(learn_ours, signals, n_atoms, sparsity, 100))
    for name, learn, target in (
        ("SPAMS trainDL", learn_spams, 2),
        ("ksvd", learn_ksvd, 20),
        ("MiniBatchDictionaryLearning", learn_sklearn, 20),
    ):
        theirs = list(learning_curve(learn, *problem, (2**power for power in range(10))))
        goal = 1.01 * min(error for _, error in theirs)
        check(goal < 2 * ours[-1][1], f"{name} learned nothing")
        our_ms, their_ms = (
            next((ms for ms, error in curve if error <= goal), None) for curve in (ours, theirs)
        )
        work = f"KSVD: {side}x{side}, {sparsity} of {n_atoms} atoms, to a residual of {goal:.4f}"
        yield Row(work, our_ms or ours[-1][0], name, their_ms, target, bool(our_ms), megabytes)


def rows():
    images = hf.datasets.load_voc(data_folder("VOCdevkit"), "train")[:100]
    for pursuit in PURSUITS:
        yield from pursuit_rows(images, *pursuit)
    for problem in LEARNING:
        yield from learning_rows(images, *problem)
    grey = photograph(640, 480, colour=False)

    def centred_patches():
        patches = extract_patches_2d(grey, (5, 5), max_patches=100_000).reshape(-1, 25)
        return (patches - patches.mean(axis=1, keepdims=True, dtype=np.float32)) / 255

    ours = partial(hf.sample_patches, [grey])
    yield Row.timed("sample_patches: 100000 of 5x5", ours, "extract_patches_2d", centred_patches)
    yield Row.timed("HSC.learn: 100 VOC files", partial(hf.HSC.learn, images, n_jobs=1))
