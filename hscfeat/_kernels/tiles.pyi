from collections.abc import Iterator

from numpy import ndarray

class Tiles:
    """A batch of tiles."""

    n_exact: int

def transform_tiles(cells: ndarray, height: int, width: int, n_exact: int) -> Iterator[Tiles]:
    """Cover a level for filters of this size. The first `n_exact` frequencies stay floats."""
