"""VNMF: shift-invariant, sparse, non-negative matrix factorisation."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .. import _archive, _checks
from .._archive import PathLike, State
from .._parallel import count_workers, progress, thread_map
from .convolutive import Activations, Patterns
from .omp import unit_rows

MAX_PATTERNS, MAX_PATTERN_SIZE = 128, 32
MAX_ACTIVATIONS = 2**28  # in one map
_CHUNK = 64
_FAINT = 0.01  # of a pattern's peak


class VNMF(TransformerMixin, BaseEstimator):
    """Learn non-negative patterns that, placed at a few positions, add up to each map.

    The energy is equation 1 of the paper: the squared error, plus `lambda_p` on the overlap of
    placed patterns, plus `lambda_h` on the sum of the activations.

    Parameters
    ----------
    n_components : int
        The number of patterns.
    pattern_size : int
    lambda_p, lambda_h : float
        The defaults are the paper's, and suit maps scaled to a maximum of 1.
    solver : {"coordinate", "multiplicative"}
        How activations are found. The second is the paper's rule, and far slower.
    tol : float
        A solver stops when no activation breaks the optimality conditions by more than this.
    max_steps : int
        The most rounds, or multiplicative steps, for one map.
    n_batches, batch_size : int
        Learning takes so many batches of so many maps, however many maps there are.
    random_state : int or RandomState, optional
    n_jobs : int, optional
        By default, every usable core. It does not change the result.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, channels, pattern_size, pattern_size)
        Patterns of unit norm.

    References
    ----------
    T. Guthier, V. Willert and J. Eggert, "Beyond Histograms: Why Learned Structure-Preserving
    Descriptors Outperform HOG".
    """

    def __init__(
        self,
        n_components: int = 8,
        pattern_size: int = 16,
        lambda_p: float = 0.5,
        lambda_h: float = 0.2,
        *,
        solver: str = "coordinate",
        tol: float = 0.01,
        max_steps: int = 1000,
        n_batches: int = 80,
        batch_size: int = 8,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.pattern_size = pattern_size
        self.lambda_p = lambda_p
        self.lambda_h = lambda_h
        self.solver = solver
        self.tol = tol
        self.max_steps = max_steps
        self.n_batches = n_batches
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the patterns from maps `X` of shape (n, channels, height, width) or (n, h, w).

        Only the maps of a batch are converted, so `X` may be memory-mapped.
        """
        maps = self._as_maps(X)
        n_batches = _checks.integer("n_batches", self.n_batches)
        batch_size = _checks.integer("batch_size", self.batch_size)
        random = check_random_state(self.random_state)
        candidates = np.flatnonzero([frame.any() for frame in maps])
        if not len(candidates):
            raise ValueError("VNMF cannot learn from maps that are all zero")
        side = self.pattern_size
        weights = np.zeros((self.n_components, maps.shape[1], side, side), np.float32)
        idle = np.ones(len(weights), bool)
        for batch in progress(range(n_batches), "VNMF"):
            frames = [_as_frame(maps[i]) for i in random.choice(candidates, batch_size)]
            for j in np.flatnonzero(idle):
                weights[j] = _seed_pattern(frames[random.randint(batch_size)], side, random)
            patterns = self._patterns(_normalised(weights))
            coded = list(self._encode(patterns, frames))
            late = batch / n_batches
            weights, unused = _improved(patterns, frames, coded, min(1.0, 2.2 * (1 - late)))
            idle = unused & (late < 0.5)
            if late < 0.7:
                weights = np.stack([_centred(pattern) for pattern in weights])
        # A multiplicative rule only nears zero. Reaching it lets the kernels skip whole rows.
        peaks = weights.max(axis=(1, 2, 3), keepdims=True)
        self.components_ = _normalised(np.where(weights < _FAINT * peaks, 0, weights))
        return self

    def encode(self, X: ArrayLike) -> Iterator[Activations]:
        """Yield the activations of each map as ``places`` (k, 3) and ``values`` (k,).

        This is `transform` without its dense result; a place is an index ``(j, y, x)`` into that.
        """
        patterns = self._fitted_patterns()
        return self._encode(patterns, self._as_maps(X, patterns.weights.shape[1]))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Find the activations of maps.

        Parameters
        ----------
        X : array-like of shape (n, channels, height, width), or (n, height, width)

        Returns
        -------
        ndarray of shape (n, n_components, height + pattern_size - 1, width + pattern_size - 1)
            Entry ``[i, j, y, x]`` places pattern ``j`` with its last pixel on ``(y, x)``.
        """
        maps, coded = np.asarray(X), self.encode(X)
        height, width = np.add(maps.shape[-2:], self.components_.shape[-1] - 1)
        dense = np.zeros((len(maps), len(self.components_), height, width), np.float32)
        for activations, out in zip(coded, dense, strict=True):
            activations.fill(out)
        return dense

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Rebuild maps (n, channels, height, width) from activations as `transform` gives them."""
        patterns, dense = self._fitted_patterns(), self._as_activations(X)
        shape = patterns.weights.shape[1], *np.subtract(dense.shape[2:], patterns.border)
        maps = np.empty((len(dense), *shape), np.float32)
        for each, out in zip(dense, maps, strict=True):
            out[...] = patterns.frame_of(patterns.reconstruct(Activations.from_dense(each), shape))
        return maps

    def energy(self, X: ArrayLike, activations: ArrayLike | None = None) -> np.ndarray:
        """Compute each map's energy, of shape (n,), at the given activations or the solver's."""
        patterns = self._fitted_patterns()
        maps = self._as_maps(X, patterns.weights.shape[1])
        coded = self._encode(patterns, maps)
        if activations is not None:
            size = tuple(np.add(maps.shape[2:], patterns.border))
            coded = map(Activations.from_dense, self._as_activations(activations, len(maps), size))
        return np.array([patterns.energy(*pair) for pair in zip(maps, coded, strict=True)])

    def save(self, path: PathLike) -> None:
        """Write a file that `hscfeat.load` reads."""
        _archive.write(path, self.get_state())

    def get_state(self) -> State:
        check_is_fitted(self)
        return {"kind": "VNMF", "settings": stored_settings(self), "patterns": self.components_}

    @classmethod
    def from_state(cls, state: State) -> Self:
        vnmf = cls(**state["settings"])
        vnmf.components_ = state["patterns"]
        vnmf._as_maps(np.zeros((1, vnmf._fitted_patterns().weights.shape[1], 1, 1)))
        return vnmf

    def __getstate__(self) -> State:
        return {name: value for name, value in super().__getstate__().items() if name != "_kept"}

    def _patterns(self, weights: np.ndarray) -> Patterns:
        _checks.choice("solver", self.solver, "coordinate", "multiplicative")
        _checks.number("tol", self.tol, 0, 1)
        count_workers(self.n_jobs)
        _checks.integer("max_steps", self.max_steps, 1, 10**6)
        lambda_p = _checks.number("lambda_p", self.lambda_p, 0, 100)
        return Patterns(weights, lambda_p, _checks.number("lambda_h", self.lambda_h, 0, 1e6))

    def _fitted_patterns(self) -> Patterns:
        check_is_fitted(self)
        shape = self.n_components, None, self.pattern_size, self.pattern_size
        weights = _checks.frozen_array("components_", self.components_, shape)
        norms = np.square(weights).sum(axis=(1, 2, 3))
        if weights.min() < 0 or np.abs(norms - 1).max() > 1e-4:
            raise ValueError("components_ must be non-negative patterns of unit norm")
        patterns, kept = self._patterns(weights), getattr(self, "_kept", None)
        # The coupling table costs as much as coding a map, so it is kept between calls.
        if kept is None or not kept.same_as(patterns):
            self._kept = kept = patterns
        return kept

    def _encode(self, patterns: Patterns, maps: np.ndarray | Sequence) -> Iterator[Activations]:
        solver = patterns.descend if self.solver == "coordinate" else patterns.multiply
        solve = partial(solver, tolerance=self.tol, max_steps=self.max_steps)
        for first in range(0, len(maps), _CHUNK):
            chunk = [_as_frame(frame) for frame in maps[first : first + _CHUNK]]
            yield from thread_map(solve, chunk, self.n_jobs)

    def _as_maps(self, X: ArrayLike, channels: int | None = None) -> np.ndarray:
        n = _checks.integer("n_components", self.n_components, 1, MAX_PATTERNS)
        side = _checks.integer("pattern_size", self.pattern_size, 2, MAX_PATTERN_SIZE)
        maps = np.asarray(X)
        maps = maps[:, None] if maps.ndim == 3 else maps
        if maps.ndim != 4 or not maps.size or channels not in (None, maps.shape[1]):
            raise ValueError(
                f"maps must have shape (n, {channels or 'channels'}, height, width), "
                f"not {np.shape(X)}"
            )
        if n * (maps.shape[2] + side) * (maps.shape[3] + side) > MAX_ACTIVATIONS:
            raise ValueError(
                f"a map would have more than the limit of {MAX_ACTIVATIONS} activations"
            )
        if maps.dtype.kind not in "biuf" or not 0 <= maps.min() <= maps.max() <= 1e6:
            raise ValueError("maps must be non-negative and finite; scale each to a maximum of 1")
        return maps

    def _as_activations(
        self, X: ArrayLike, n: int | None = None, size: tuple[int | None, ...] = (None, None)
    ) -> np.ndarray:
        dense = _checks.finite_array("activations", X, (n, self.n_components, *size))
        if dense.min(initial=0) < 0 or min(dense.shape[2:]) < self.pattern_size:
            raise ValueError("activations must be non-negative, and at least a pattern in size")
        return dense


def stored_settings(estimator: BaseEstimator) -> State:
    """An estimator's parameters, without a generator, which only fitting uses."""
    settings = estimator.get_params(deep=False)
    if not isinstance(settings["random_state"], int | np.integer):
        settings["random_state"] = None
    return settings


def _as_frame(frame: np.ndarray) -> np.ndarray:
    """In single precision, without the subnormal numbers that would slow every product."""
    return np.where(frame > 1e-12, frame, 0).astype(np.float32, copy=False)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return unit_rows(weights.reshape(len(weights), -1))[0].reshape(weights.shape).astype(np.float32)


def _seed_pattern(frame: np.ndarray, side: int, random: np.random.RandomState) -> np.ndarray:
    """A patch from a strong place, over a floor from which any pixel can grow."""
    strength = np.square(frame, dtype=np.float64).sum(axis=0) + 1e-30
    place = random.choice(strength.size, p=strength.ravel() / strength.sum())
    y, x = divmod(int(place), frame.shape[2])
    around = np.pad(frame, [(0, 0), (side // 2, side), (side // 2, side)])
    patch = around[:, y : y + side, x : x + side]
    return patch / (patch.max() or 1) + random.uniform(0.05, 0.15, patch.shape)


def _improved(
    patterns: Patterns, frames: list[np.ndarray], coded: list[Activations], rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """The patterns after a multiplicative step to the power `rate`, and which were not used."""
    gradients = [patterns.pattern_gradient(*pair) for pair in zip(frames, coded, strict=True)]
    negative, positive = np.sum(gradients, axis=0)
    weights = patterns.weights

    def along(part: np.ndarray) -> np.ndarray:
        return weights * (weights * part).sum(axis=(1, 2, 3), keepdims=True)

    # These terms make it the gradient through the normalisation.
    ratio = (negative + along(positive) + 1e-12) / (
        np.maximum(positive, 0) + along(negative) + 1e-12
    )
    stepped = np.maximum(weights * ratio ** (2 * rate), 1e-5)
    return _normalised(stepped), ~negative.any(axis=(1, 2, 3))


def _centred(pattern: np.ndarray) -> np.ndarray:
    """Shifted a pixel toward its centre of energy, so that it cannot drift over the edge."""
    for axis in (1, 2):
        profile = np.square(pattern).sum(axis=(0, 3 - axis))
        offset = (len(profile) - 1) / 2 - np.arange(len(profile)) @ profile
        if abs(offset) > 1:
            sources = np.clip(np.arange(len(profile)) - int(np.sign(offset)), 0, len(profile) - 1)
            pattern = _normalised(pattern.take(sources, axis)[None])[0]
    return pattern
