from numpy import ndarray

def omp(
    signals: ndarray,
    atoms: ndarray,
    gram: ndarray,
    n_atoms: int,
    chosen: ndarray,
    coefficients: ndarray,
) -> bool:
    """Code signals (n, d) into `chosen` and `coefficients` (n, k).

    `atoms` (d, m) has unit or zero columns; it and `gram` (m, m) are padded. With k = 1, `gram`
    is not read. Returns False, with the work unfinished, if a signal holds NaN or infinity.
    """
