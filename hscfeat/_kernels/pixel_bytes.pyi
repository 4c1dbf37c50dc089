from numpy import ndarray

def code_pixels_in_bytes(
    grey: ndarray,
    blocks: ndarray,
    step: float,
    n_atoms: int,
    side: int,
    bins: ndarray,
    sizes: ndarray,
) -> None:
    """As `code_pixels` with one non-zero, for the `blocks` and `step` of `round_atoms`."""
