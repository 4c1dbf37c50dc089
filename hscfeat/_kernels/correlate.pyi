from numpy import ndarray

def correlate(
    cells: ndarray,
    in_bytes: bool,
    zero: int,
    weights: ndarray,
    terms: ndarray,
    constants: ndarray,
    height: int,
    top: int,
    left: int,
    out: ndarray,
) -> None:
    """Score n filters of one shape into out (rows, columns, n), from cell (top, left) on.

    `weights` is (width * channels, height * n), padded, with the filters' rows from the bottom up.
    The rows of `terms` give, for each of its columns: a factor; the sum of the weights times that
    factor; and `width` weights of the channel of ones. With `in_bytes`, `cells` and `weights` hold
    four bytes in each float, and the byte `zero` stands for 0.
    """
