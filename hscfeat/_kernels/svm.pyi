from numpy import ndarray

def quantize(values: ndarray, rows: ndarray, scales: ndarray, norms: ndarray) -> None:
    """Round each row to bytes times a scale, and give the squared norm of the result."""

def svm_sweep(
    rows: ndarray,
    scales: ndarray,
    tails: ndarray,
    norms: ndarray,
    costs: ndarray,
    siblings: ndarray,
    order: ndarray,
    floors: ndarray,
    update: bool,
    alphas: ndarray,
    weights: ndarray,
    tail_sums: ndarray,
    margins: ndarray,
) -> None:
    """Record the margin of each example in `order` and, if `update`, optimise its dual variable.

    `siblings` links the examples that share a slack into a ring.
    """
