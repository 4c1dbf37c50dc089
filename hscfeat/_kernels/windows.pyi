from numpy import ndarray

def gather_windows(
    cells: ndarray,
    corners: ndarray,
    height: int,
    width: int,
    mean: ndarray,
    truncation: float,
    offset: int,
    out: ndarray,
) -> None:
    """Write the windows at corners (n, k, 2), less `mean`, to out[:, offset:].

    Each cell gains a last channel: 0 inside the level, and `truncation` outside.
    """

def suppress(boxes: ndarray, overlap: float, kept: ndarray) -> int:
    """List in `kept`, and count, the boxes (best first) that no kept box covers by `overlap`."""
