from numpy import ndarray

def reconstruct(patterns: ndarray, places: ndarray, values: ndarray, padded: ndarray) -> None:
    """Add each value times its pattern to the map, at its place (j, y, x)."""

def sum_patches(padded: ndarray, places: ndarray, values: ndarray, sums: ndarray) -> None:
    """Add each value times the map's patch at its place to `sums`, shaped as the patterns."""

def correlate_patterns(padded: ndarray, patterns: ndarray, out: ndarray) -> None:
    """The correlation of the map with each pattern at every place, summed over channels."""

def multiplicative_steps(
    patterns: ndarray,
    lambda_p: float,
    lambda_h: float,
    n_steps: int,
    tolerance: float,
    negligible: float,
    places: ndarray,
    values: ndarray,
    targets: ndarray,
    padded: ndarray,
) -> int:
    """Update `values` in place, given their correlations `targets`; `padded` is scratch.

    Those that fall below `negligible` die. The living move to the front, and are counted.
    """
