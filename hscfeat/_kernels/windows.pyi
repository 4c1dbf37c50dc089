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

def suppress(boxes: ndarray, overlap: float, n_eligible: int, winners: ndarray) -> None:
    """Give each box (best first) the first kept box that covers it by `overlap`, or else itself.

    A box is kept if it wins itself and is among the first `n_eligible`.
    """
