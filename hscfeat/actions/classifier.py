"""Action recognition, from video to label."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from .. import _archive, _checks
from .._archive import PathLike, State
from .._parallel import count_workers, parallel_map
from ..coding.vnmf import VNMF, stored_settings
from ..datasets.clips import Clip, as_clip
from ..datasets.video import VideoLike
from ..detection import Detector
from ..features import Extractor
from .descriptors import BlockDescriptor, BlockHistograms, VNMFBlocks
from .fields import INPUTS, FlowFunction, rectified_maps, vector_fields
from .pooling import Pooling
from .svm import RbfSvm
from .windows import WINDOW_SIZE, Locator, check_locator, person_windows

PATTERN_FRAMES = 400  # that the patterns learn from, spread evenly over the clips
_CHUNK = 32


class ActionClassifier(ClassifierMixin, BaseEstimator):
    """Name the action in a clip, by the four stages of the VNMF paper.

    A window follows the person; its gradients and optical flow are described in blocks; the
    descriptors are reduced; their mean over time goes to an RBF SVM.

    Parameters
    ----------
    descriptor : {"vnmf", "hog"}
        Learned patterns, or histograms of directions (HOG and HOF).
    inputs : sequence of {"gradient", "flow"}
    n_components : int
        Patterns, or bins, for each input.
    n_dimensions : int or None
        Reduce each input to so many by non-negative sparse coding. None switches that off.
    locate : str or Detector
        How to find the person; see `person_windows`.
    flow : callable, optional
        Your own optical flow; see `vector_fields`.
    C : float, optional
        The SVM's cost. By default it is cross-validated on the training clips, as gamma always is.
    random_state : int or RandomState, optional
    n_jobs : int, optional
        Clips at a time; by default, one for each usable core. It does not change the result.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    descriptors_ : dict from input to VNMFBlocks or BlockHistograms
    """

    def __init__(
        self,
        descriptor: str = "vnmf",
        inputs: Sequence[str] = INPUTS,
        n_components: int = 8,
        *,
        n_dimensions: int | None = 100,
        locate: Locator = "auto",
        flow: FlowFunction | None = None,
        C: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.descriptor = descriptor
        self.inputs = inputs
        self.n_components = n_components
        self.n_dimensions = n_dimensions
        self.locate = locate
        self.flow = flow
        self.C = C
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[Clip | VideoLike], y: ArrayLike | None = None) -> Self:
        """Learn from labelled clips.

        Parameters
        ----------
        X : iterable of Clip, video paths or arrays of frames
        y : array-like of shape (n_clips,), optional
            By default, the clips' own labels.
        """
        clips = as_clips(X)
        labels = labels_of(clips, y)
        if len(unique_labels(labels)) < 2:
            raise ValueError(f"training needs clips of two classes, but all are {labels[0]!r}")
        described = self.fit_descriptors(clips).describe(clips)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self._poolings = {kind: self.fit_pooling(each) for kind, each in described.items()}
        self._svm = RbfSvm.fit(self._pooled(described), classes, self.C)
        return self

    def predict(self, X: Iterable[Clip | VideoLike]) -> np.ndarray:
        """Give the label of each clip, video path or array of frames, in shape (n_clips,)."""
        check_is_fitted(self, "classes_")
        described = parallel_map(self._describe_clip, as_clips(X), self.n_jobs, "Describing")
        samples = [self._pooled({kind: [each[kind]] for kind in each}) for each in described]
        return self.classes_[self._svm.predict(np.concatenate(samples))]

    def score(
        self, X: Iterable[Clip | VideoLike], y: ArrayLike | None = None, sample_weight: Any = None
    ) -> float:
        """Give the accuracy on clips, against `y` or their own labels."""
        clips = as_clips(X)
        return float(super().score(clips, labels_of(clips, y), sample_weight))

    def fit_descriptors(self, X: Iterable[Clip | VideoLike]) -> Self:
        """Learn only the patterns, without labels, from 400 frames spread evenly over the clips."""
        kinds = self.checked_inputs()
        self.descriptors_: dict[str, BlockDescriptor]
        if self.descriptor == "hog":
            self.descriptors_ = {kind: BlockHistograms(self.n_components, kind) for kind in kinds}
            return self
        clips = as_clips(X)
        clips = clips[:: -(-len(clips) // PATTERN_FRAMES)]
        sample = partial(self._sample_maps, kinds, PATTERN_FRAMES // len(clips))
        sampled = list(parallel_map(sample, clips, self.n_jobs, "Sampling"))
        self.descriptors_ = {}
        for kind in kinds:
            maps = np.concatenate([each.pop(kind) for each in sampled])
            if not maps.any():
                raise ValueError(f"the {kind} is zero in every clip; leave it out of inputs")
            vnmf = VNMF(self.n_components, random_state=self._seed(), n_jobs=self.n_jobs).fit(maps)
            self.descriptors_[kind] = VNMFBlocks(vnmf.set_params(n_jobs=1), kind)
        return self

    def describe(self, X: Iterable[Clip | VideoLike]) -> dict[str, list[np.ndarray]]:
        """Give, for each input, each clip's descriptors of shape (frames, 225 * n_components)."""
        check_is_fitted(self, "descriptors_")
        described = list(parallel_map(self._describe_clip, as_clips(X), self.n_jobs, "Describing"))
        return {kind: [each[kind] for each in described] for kind in self.descriptors_}

    def fit_pooling(self, described: Sequence[np.ndarray]) -> Pooling:
        return Pooling.fit(described, self.n_dimensions, self._seed())

    def save(self, path: PathLike) -> None:
        """Write a file that `hscfeat.load` reads, without pickle."""
        _archive.write(path, self.get_state())

    def get_state(self) -> State:
        check_is_fitted(self, "classes_")
        locate = self.locate.get_state() if isinstance(self.locate, Detector) else self.locate
        patterns = {
            kind: each.vnmf.get_state()
            for kind, each in self.descriptors_.items()
            if isinstance(each, VNMFBlocks)
        }
        settings = {"locate": locate, "flow": self.flow is not None, "n_jobs": None}
        return {
            "kind": "ActionClassifier",
            "settings": stored_settings(self) | settings,
            "classes": self.classes_.tolist(),
            "patterns": patterns,
            "poolings": {kind: each.get_state() for kind, each in self._poolings.items()},
            "svm": vars(self._svm),
        }

    @classmethod
    def from_state(
        cls, state: State, features: Extractor | None = None, flow: FlowFunction | None = None
    ) -> Self:
        self = cls(**state["settings"])
        if bool(self.flow) != (flow is not None):
            raise ValueError("pass flow= if, and only if, it was trained with a flow function")
        self.flow = flow
        if isinstance(self.locate, dict):
            self.locate = Detector.from_state(self.locate, features)
        self.descriptors_ = {
            kind: VNMFBlocks(VNMF.from_state(state["patterns"][kind]), kind)
            if self.descriptor == "vnmf"
            else BlockHistograms(self.n_components, kind)
            for kind in self.checked_inputs()
        }
        self._poolings = {k: Pooling.from_state(state["poolings"][k]) for k in self.descriptors_}
        self._svm = RbfSvm(**state["svm"])
        self.classes_ = np.array(state["classes"]).reshape(self._svm.n_classes)
        unique_labels(self.classes_)  # refuses what cannot be a label
        # A still window goes through every stage, so sizes that disagree show now.
        still = np.zeros((1, WINDOW_SIZE, WINDOW_SIZE, 2))
        blank = {k: [each.describe(still).reshape(1, -1)] for k, each in self.descriptors_.items()}
        self._svm.predict(self._pooled(blank))
        return self

    def checked_inputs(self) -> list[str]:
        _checks.choice("descriptor", self.descriptor, "vnmf", "hog")
        _checks.integer("n_components", self.n_components)
        count_workers(self.n_jobs)
        check_locator(self.locate)
        if self.n_dimensions is not None:
            _checks.integer("n_dimensions", self.n_dimensions, 1, 10_000)
        if self.C is not None:
            _checks.number("C", self.C, 1e-9, 1e9)
        kinds = [self.inputs] if isinstance(self.inputs, str) else dict.fromkeys(self.inputs)
        return [_checks.choice("each of inputs", kind, *INPUTS) for kind in kinds or [""]]

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _sample_maps(self, kinds: list[str], n: int, clip: Clip) -> dict[str, np.ndarray]:
        windows = person_windows(clip, self.locate)
        frames = np.unique(((np.arange(n) + 0.5) * len(windows) / n).astype(int)).tolist()
        return {k: rectified_maps(vector_fields(windows, k, frames, self.flow), k) for k in kinds}

    def _describe_clip(self, clip: Clip) -> dict[str, np.ndarray]:
        windows = person_windows(clip, self.locate)
        frames = range(len(windows))
        return {
            kind: np.concatenate(
                [
                    descriptor.describe(
                        vector_fields(windows, kind, frames[n : n + _CHUNK], self.flow)
                    )
                    for n in frames[::_CHUNK]
                ]
            ).reshape(len(frames), -1)
            for kind, descriptor in self.descriptors_.items()
        }

    def _pooled(self, described: Mapping[str, Sequence[np.ndarray]]) -> np.ndarray:
        return np.hstack([pooling(described[kind]) for kind, pooling in self._poolings.items()])


def as_clips(videos: Iterable[Clip | VideoLike]) -> list[Clip]:
    if isinstance(videos, str | os.PathLike | Clip):
        raise ValueError("pass a list of clips, such as [video], and not a single one")
    if not (clips := [as_clip(video) for video in videos]):
        raise ValueError("there are no clips")
    return clips


def labels_of(clips: Sequence[Clip], given: ArrayLike | None = None) -> np.ndarray:
    if given is None and (bare := [clip.name for clip in clips if clip.label is None]):
        raise ValueError(f"{len(bare)} clips have no label, such as {bare[0]!r}; pass labels as y")
    labels = np.asarray([clip.label for clip in clips] if given is None else given)
    if labels.shape != (len(clips),):
        raise ValueError(f"there are labels of shape {labels.shape} for {len(clips)} clips")
    return labels
