from numpy import ndarray

def distance_transform(
    scores: ndarray, springs: ndarray, n_filters: int, bound: int, out: ndarray
) -> None:
    """Transform padded maps (h, w, n), moving at most `bound` cells, or freely if it is negative.

    `springs` (6, n) is padded. Four rows weigh dx^2, dx, dy^2 and dy; the squares' weights are
    positive. The last two, of 0 or 1, say whether `out` (h / 2, w / 2, n) takes the odd x and y.
    """

def add_parts(transformed: ndarray, anchors: ndarray, first_filter: int, scores: ndarray) -> None:
    """Add to each root score (y, x) its parts' transformed scores at 2 * (y, x) + anchor."""

def place_parts(
    scores: ndarray,
    transformed: ndarray,
    springs: ndarray,
    first_filter: int,
    bound: int,
    places: ndarray,
) -> None:
    """Move `places` (n, parts, 2) from the parts' anchors to their best (y, x)."""
