from numpy import ndarray

def correlate(
    cells: ndarray,
    weights: ndarray,
    constants: ndarray,
    height: int,
    top: int,
    left: int,
    out: ndarray,
) -> None:
    """Score n filters of one shape into out (rows, columns, n), from cell (top, left) on.

    `weights` is (width * (channels + 1), height * n), padded.
    """
