"""The one place where pixels enter: files, Pillow images and arrays."""

import contextlib
import os
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .. import _kernels

ImageLike: TypeAlias = np.ndarray | Image.Image | str | os.PathLike[str]

MAX_PIXELS = 80_000_000


def check_size(height: float, width: float, what: str = "the image") -> None:
    if height * width > MAX_PIXELS:
        raise ValueError(
            f"{what} has {width:.0f}x{height:.0f} pixels, above the limit of "
            f"{MAX_PIXELS // 10**6} megapixels"
        )


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    with open(path, "rb") as file:
        try:
            with Image.open(file) as image:
                check_size(image.height, image.width)
                yield image
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read the image {path}: {error}") from error


def _pillow_to_array(image: Image.Image) -> np.ndarray:
    image.load()  # some formats turn themselves as they load
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # otherwise it would only copy
        image = ImageOps.exif_transpose(image)
    if image.mode == "I":  # how Pillow opens some 16-bit files
        pixels = np.asarray(image)
        return pixels.astype(np.uint16) if 0 <= pixels.min() <= pixels.max() < 2**16 else pixels
    if image.mode in ("P", "PA"):
        image = image.convert("RGBA")
    elif image.mode not in ("1", "L", "LA", "RGB", "RGBA", "F") and "I;16" not in image.mode:
        image = image.convert("RGB")
    return np.asarray(image)


def _checked(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(
            f"an image must have shape (height, width[, channels]) and not be empty, "
            f"but this one has shape {pixels.shape}"
        )
    if pixels.ndim == 3:
        if pixels.shape[2] > 4:
            raise ValueError(
                f"an image has up to 4 channels on its last axis, but this one has shape "
                f"{pixels.shape}; if channels come first, use np.moveaxis(image, 0, -1)"
            )
        pixels = pixels[..., 0] if pixels.shape[2] < 3 else pixels[..., :3]
    check_size(*pixels.shape[:2])
    if pixels.dtype.kind == "f":
        low, high = pixels.min(), pixels.max()
        if not (np.isfinite(low) and np.isfinite(high)):
            raise ValueError("the image holds NaN or infinity")
        if low < -0.5 or high > 2:  # room for the overshoot of filters and of cubic resizing
            raise ValueError(
                f"float pixels must lie in 0..1, but these span {low:g}..{high:g}; "
                f"scale them, for example with image / 255"
            )
    elif pixels.dtype.kind not in "bu" or pixels.dtype.itemsize > 2:
        raise ValueError(
            f"the range of {pixels.dtype} pixels is unknown; convert them to uint8 (0..255) or "
            f"uint16, or scale them to floats in 0..1"
        )
    return pixels


def read_image(image: ImageLike) -> np.ndarray:
    """Read an image upright, without its alpha channel.

    Parameters
    ----------
    image : path, PIL.Image.Image or ndarray of shape (height, width[, channels])
        ``uint8``, ``uint16``, ``bool``, or floats in 0..1; at most 80 megapixels.

    Returns
    -------
    ndarray of shape (height, width) or (height, width, 3)
        Grey or RGB pixels, at the depth of the input.
    """
    if isinstance(image, str | os.PathLike):
        with _opened(image) as opened:
            return _checked(_pillow_to_array(opened))
    if isinstance(image, Image.Image):
        return _checked(_pillow_to_array(image))
    return _checked(np.asarray(image))


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The upright width and height of a file."""
    with _opened(path) as image:
        turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def read_planes(image: ImageLike, color: bool) -> np.ndarray:
    """Float32 planes (1 or 3, height, width) in 0..255, which 8-bit pixels reach exactly."""
    pixels = read_image(image)
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2:
        pixels = np.divide(pixels, 257, dtype=np.float32)
    elif pixels.dtype != np.uint8:
        precision = np.result_type(pixels.dtype, np.float32)
        pixels = np.multiply(pixels, 255, dtype=precision).astype(np.float32, copy=False)
    if pixels.ndim == 2:
        return np.ascontiguousarray(pixels, np.float32)[None]
    planes = np.empty((3 if color else 1, *pixels.shape[:2]), np.float32)
    _kernels.split_rgb(np.ascontiguousarray(pixels), planes)
    return planes


def to_grey(planes: np.ndarray) -> np.ndarray:
    """The luma (height, width) of planes."""
    if len(planes) == 1:
        return planes[0]
    grey = np.empty(planes.shape[1:], np.float32)
    _kernels.planes_to_grey(planes, grey)
    return grey


def resample(
    planes: np.ndarray,
    shape: tuple[int, int],
    step: tuple[float, float],
    origin: tuple[float, float] = (0, 0),
) -> np.ndarray:
    """Planes of `shape` whose pixels are `step` apart from `origin`, all given as (y, x)."""
    out = np.empty((len(planes), *shape), np.float32)
    _kernels.resample(planes, *origin, *step, out)
    return out


def shrunk_shape(shape: tuple[int, ...], factor: int) -> tuple[int, int]:
    return max(round(shape[0] / factor), 1), max(round(shape[1] / factor), 1)


def shrink(planes: np.ndarray, factor: int) -> np.ndarray:
    """Average squares of `factor` pixels a side."""
    if factor == 1:
        return planes
    return resample(planes, shrunk_shape(planes.shape[1:], factor), (factor, factor))
