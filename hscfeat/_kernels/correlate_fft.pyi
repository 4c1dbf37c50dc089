from numpy import ndarray

from .tiles import Tiles

def fill_scores(constants: ndarray, out: ndarray) -> None:
    """Give each position of `out` (h, w, n) the scores of filters that lie outside the level."""

def correlate_fft(
    tiles: Tiles,
    floats: ndarray,
    words: ndarray,
    terms: ndarray,
    constants: ndarray,
    n_filters: int,
    top: int,
    left: int,
    out: ndarray,
) -> None:
    """As `correlate`, for the positions that `tiles` cover. All filter axes are padded.

    For the weights c + id, `floats` (n_exact, 3, channels + 1, n) holds c, d - c and c + d, and
    `words` the other frequencies. `terms` (144, 3, 2, n) scales and shifts each product.
    """
