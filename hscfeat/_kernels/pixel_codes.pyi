from numpy import ndarray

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
