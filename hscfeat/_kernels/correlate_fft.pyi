from numpy import ndarray

def correlate_fft(
    cells: ndarray,
    spectra: ndarray,
    constants: ndarray,
    n_filters: int,
    height: int,
    width: int,
    top: int,
    left: int,
    out: ndarray,
) -> None:
    """As `correlate`, with the filter axis of `spectra`, `constants` and `out` padded.

    `spectra` (144, 3, channels + 1, n) holds c, d - c and c + d for the weights c + id.
    """
