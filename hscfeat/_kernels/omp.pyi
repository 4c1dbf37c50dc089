from numpy import ndarray

def omp(
    signals: ndarray,
    atoms: ndarray,
    gram: ndarray,
    n_atoms: int,
    chosen: ndarray,
    coefficients: ndarray,
) -> None:
    """Code signals (n, d) into `chosen` and `coefficients` (n, k).

    `atoms` (d, m) has unit or zero columns; it and `gram` (m, m) are padded. With k = 1, `gram`
    is not read.
    """

def code_pixels(
    grey: ndarray,
    atoms: ndarray,
    gram: ndarray,
    n_atoms: int,
    side: int,
    bins: ndarray,
    sizes: ndarray,
) -> None:
    """Code the patch around each pixel into votes (k, h, w). Columns of `atoms` sum to zero.

    A vote's bin is its atom, plus m if the coefficient is negative.
    """
