from numpy import ndarray

def coordinate_descent(
    targets: ndarray, coupling: ndarray, lambda_h: float, tolerance: float, max_rounds: int
) -> tuple[ndarray, ndarray]:
    """The places (n, 3) and values of the activations, from the correlations (patterns, h, w).

    coupling[j, dy, dx * patterns + k] is the energy's second derivative between pattern j and
    pattern k placed (dy, dx) - (side - 1) further on. Its last axis is padded.
    """
