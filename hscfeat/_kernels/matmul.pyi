from numpy import ndarray

def project(cells: ndarray, basis: ndarray, out: ndarray) -> None:
    """out = cells (h, w, c) @ basis (c, n), where `basis` is padded."""
