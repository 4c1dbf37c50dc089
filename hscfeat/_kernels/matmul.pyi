from numpy import ndarray

def project(cells: ndarray, basis: ndarray, out: ndarray) -> None:
    """out = cells (h, w, c) @ basis (c, n), where `basis` is padded."""

def round_cells(cells: ndarray, out: ndarray) -> tuple[int, float]:
    """Round to bytes up to 127. Returns (zero, step), with cells about (out - zero) * step."""
