"""The settings of training, checked."""

from dataclasses import dataclass

from .. import _checks
from .component import MAX_ROOT_SIDE
from .scoring import MAX_DISPLACEMENT


@dataclass(frozen=True)
class Settings:
    """See `train_detector`. None means that the data decide."""

    recipe: str = "tuned"
    n_components: int | None = None
    n_parts: int | None = None
    C: float | None = None
    root_shape: tuple[int, int] | None = None
    context: float | None = None
    zoom: float | None = None
    mirror: bool = True
    jitter: int | None = None
    left_right: bool | None = None
    relabel: bool | None = None
    mine_around_boxes: bool = True
    max_displacement: int | None = 4
    part_channels: int | None = 100
    box_prediction: bool | None = None
    box_voting: bool | None = None
    overlap: float | None = None
    passes: float | None = None
    validate: bool = True
    cache_bytes: int = 2**30
    random_state: int = 0

    def __post_init__(self) -> None:
        _checks.choice("recipe", self.recipe, "tuned", "paper")
        for name, check, low, high in (
            ("n_components", _checks.integer, 1, 16),
            ("n_parts", _checks.integer, 0, 24),
            ("C", _checks.number, 1e-8, 1e3),
            ("context", _checks.number, 0, 8),
            ("zoom", _checks.number, 2**-10, 16),
            ("max_displacement", _checks.integer, 0, MAX_DISPLACEMENT),
            ("part_channels", _checks.integer, 1, 2**20),
            ("jitter", _checks.integer, 0, 32),
            ("overlap", _checks.number, 0, 1),
            ("passes", _checks.number, 1e-3, 100),
        ):
            if getattr(self, name) is not None:
                check(name, getattr(self, name), low, high)  # type: ignore[arg-type]
        _checks.integer("cache_bytes", self.cache_bytes)
        _checks.integer("random_state", self.random_state, 0)
        if self.root_shape is not None:
            if not isinstance(self.root_shape, tuple | list) or len(self.root_shape) != 2:
                raise ValueError(f"root_shape must be (rows, columns), not {self.root_shape!r}")
            for side in self.root_shape:
                _checks.integer("each side of root_shape", side, 1, MAX_ROOT_SIDE)
        if self.left_right and not self.mirror:
            raise ValueError("left_right=True needs mirror=True")
