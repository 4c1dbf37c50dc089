from numpy import ndarray

def split_rgb(image: ndarray, out: ndarray) -> None:
    """Interleaved uint8 or float32 (h, w, 3) to planes (3, h, w), or to their luma (1, h, w)."""

def planes_to_grey(planes: ndarray, out: ndarray) -> None:
    """Planes (3, h, w) to their luma (h, w)."""

def resample(
    planes: ndarray, top: float, left: float, step_y: float, step_x: float, out: ndarray
) -> None:
    """Area-average into `out`, whose pixels are `step` apart from (top, left). Borders repeat."""
