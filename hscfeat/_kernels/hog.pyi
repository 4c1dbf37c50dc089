from numpy import ndarray

def gradient_votes(planes: ndarray, bins: ndarray, sizes: ndarray) -> None:
    """The direction (of 18) and size of each pixel's strongest gradient, as votes (1, h, w)."""

def hog_cells(bins: ndarray, sizes: ndarray, cell: int, out: ndarray) -> None:
    """Pool and normalise the votes of `gradient_votes` into (h // cell, w // cell, 31)."""
