"""The detector: a mixture of star models over some feature."""

import uuid
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from .. import _archive, _checks
from .._archive import PathLike, State
from ..datasets.images import ImageLike
from ..datasets.records import AnnotatedImage, Detections
from ..features import Extractor, Pyramid, PyramidCache, extractor_from_state
from .component import Component
from .report import TrainingReport
from .scanning import Search
from .scoring import MAX_DISPLACEMENT, Scorer

MAX_FILTERS = 1024


@dataclass(frozen=True, eq=False)
class Detector:
    """A sliding-window detector. It is immutable, and safe to share among threads.

    Get one from `train_detector`, `load`, `load_pretrained` or `load_dpm_release`.
    `dataclasses.replace` makes a copy with other settings.

    Parameters
    ----------
    features : Extractor
    components : sequence of Component
        All with the same number and shape of parts, which may be none.
    label : str
    threshold : float
        What `detect` uses by default.
    interval : int
        Pyramid levels in an octave.
    zoom : float
        The scale at which images are first scanned.
    max_displacement : int or None
        How many cells a part may move in y and in x, or None for no bound.
    extra_octave : bool
        Also scan with cells of half the size.
    half_cells : bool
        Parts see cells of half the size at every level, as they did in training on small objects.
    overlap : float
        Drop a box when a better one covers more than this share of it. 1 keeps all.
    box_voting : bool
        Move each box to a weighted mean of itself and the similar boxes dropped for it.
    report : TrainingReport, optional
    """

    features: Extractor
    components: Sequence[Component] = field(repr=False)
    label: str = "object"
    _: KW_ONLY
    threshold: float = 0.0
    interval: int = 10
    zoom: float = 1.0
    max_displacement: int | None = 4
    extra_octave: bool = False
    half_cells: bool = False
    overlap: float = 0.5
    box_voting: bool = False
    report: TrainingReport | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        _checks.settle(
            self,
            components=tuple(self.components),
            label=str(self.label),
            threshold=_checks.number("threshold", self.threshold),
            extra_octave=bool(self.extra_octave),
            half_cells=bool(self.half_cells),
            overlap=_checks.number("overlap", self.overlap, 0, 1),
            box_voting=bool(self.box_voting),
        )
        if len({component.parts.shape for component in self.components}) != 1:
            raise ValueError("a detector needs components, all with parts of one number and shape")
        n_filters = len(self.components) * (1 + self.n_parts)
        _checks.integer("the number of filters", n_filters, 1, MAX_FILTERS)
        if (n := self.components[0].root.shape[2]) != self.pyramid.features.n_channels + 1:
            raise ValueError(
                f"the filters have {n} channels, but need the {self.features.n_channels} of the "
                f"features and one for truncation"
            )
        if self.max_displacement is not None:
            _checks.integer("max_displacement", self.max_displacement, 0, MAX_DISPLACEMENT)

    @property
    def n_parts(self) -> int:
        """Parts in each component."""
        return len(self.components[0].parts)

    @cached_property
    def pyramid(self) -> Pyramid:
        """The pyramid that an exact search scans."""
        parts = self.n_parts > 0
        settings = self.features, self.interval, self.zoom, parts, self.extra_octave
        return Pyramid(*settings, half_cells=parts and self.half_cells)

    @property
    def min_size(self) -> float:
        """The shorter side, in pixels, of the smallest object that every component looks for."""
        return self.pyramid.first_stride * max(min(c.box_shape) for c in self.components)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.components, self.max_displacement)

    def fits(self, height: int, width: int) -> bool:
        """Tell whether an image of this size holds the smallest box of some component."""
        stride = self.pyramid.first_stride * (1 - 1e-6)
        boxes = (component.box_shape for component in self.components)
        return any(height >= rows * stride and width >= columns * stride for rows, columns in boxes)

    def detect(
        self,
        image: AnnotatedImage | ImageLike,
        threshold: float | None = None,
        min_size: float | None = None,
        *,
        overlap: float | None = None,
        max_candidates: int | None = None,
        cache: PyramidCache | None = None,
        exact: bool = False,
        n_jobs: int | None = None,
    ) -> Detections:
        """Find the objects in an image.

        Parameters
        ----------
        image : AnnotatedImage, path, PIL.Image.Image or ndarray
            Of shape (height, width[, channels]).
        threshold : float, optional
            Report scores above this; by default, the detector's own.
        min_size : float, optional
            The shorter side, in pixels, of the smallest object to find; by default the detector's
            `min_size`. Halving it enlarges the image, and takes four times as long.
        overlap : float, optional
            Drop a box when a better one covers more than this share of it; by default, the
            detector's own. 1 keeps all.
        max_candidates : int, optional
            Consider only so many of the best windows. With ``threshold=-inf`` the default is one
            for every 100 pixels and at least 2000; otherwise there is no limit.
        cache : PyramidCache, optional
        exact : bool
            Use floats throughout. By default, pixels are coded and filters scored in 8-bit
            arithmetic, which is faster and moves scores by about 0.01.
        n_jobs : int, optional
            Threads for a large image; by default, every usable core.

        Returns
        -------
        Detections
            Best first, clipped to the image. An image smaller than the root has none.
        """
        search = Search(threshold, overlap, max_candidates, cache, exact)
        return search.run([self.with_min_size(min_size)], image, n_jobs)[0]

    def with_threshold(
        self, threshold: float | None = None, *, precision: float | None = None
    ) -> Self:
        """Make a copy with another threshold.

        Parameters
        ----------
        threshold : float, optional
        precision : float, optional
            Instead, take the lowest that kept this precision on the images held out in training.
        """
        if (threshold is None) == (precision is None):
            raise ValueError("give either a threshold or a precision")
        if threshold is None:
            if self.report is None or self.report.held_out is None:
                raise ValueError("this detector has no held-out scores to choose a threshold from")
            wanted = _checks.number("precision", precision, 0, 1)
            threshold = self.report.held_out.threshold_for(wanted)
        return self._with_same_filters(threshold=threshold)

    def with_min_size(self, min_size: float | None) -> Self:
        """Make a copy that finds objects down to `min_size`; see `detect`."""
        if min_size is None:
            return self
        at_full_size = self.min_size * self.zoom
        size = _checks.number("min_size", min_size, at_full_size / 16, at_full_size * 1024)
        return self._with_same_filters(zoom=at_full_size / size)

    def _with_same_filters(self, **settings: Any) -> Self:
        copy = replace(self, **settings)
        _checks.settle(copy, scorer=self.scorer)
        return copy

    def save(self, path: PathLike) -> None:
        """Write a file that `hscfeat.load` reads. An earlier file stays until this one is whole."""
        _archive.write(path, self.get_state())

    def get_state(self) -> State:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "kind": "Detector",
            "features": self.features.get_state(),
            "components": [component.get_state() for component in self.components],
            "report": self.report and self.report.get_state(),
        }

    @classmethod
    def from_state(cls, state: State, features: Extractor | None = None) -> Self:
        settings: State = {name: value for name, value in state.items() if name != "kind"} | {
            "features": extractor_from_state(state["features"], features),
            "components": [Component(**each) for each in state["components"]],
            "report": None
            if state["report"] is None
            else TrainingReport.from_state(state["report"]),
        }
        return cls(**settings)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the scorer, which is many times larger than the filters that it is made from.
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        return _rebuild, (_Parcel(self._token, settings),)

    @cached_property
    def _token(self) -> uuid.UUID:
        return uuid.uuid4()


@dataclass(frozen=True)
class _Parcel:
    token: uuid.UUID
    settings: dict[str, Any] = field(compare=False)


@lru_cache(32)
def _rebuild(parcel: _Parcel) -> Detector:
    """A worker gets a detector with every task, and lays out its filters only once."""
    return Detector(**parcel.settings)
