"""What the figures share."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..datasets.images import ImageLike, read_planes
from ..datasets.records import AnnotatedImage, as_annotated


def axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def plain(text: object) -> str:
    """Users' text, which Matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def show_array(ax: Axes | None, pixels: np.ndarray, **style: Any) -> Axes:
    """Draw so that pixel (0, 0) spans 0..1, as boxes count."""
    ax = axes(ax)
    extent = 0, pixels.shape[1], pixels.shape[0], 0
    defaults: dict[str, Any] = {"cmap": "gray", "extent": extent}
    ax.imshow(pixels, **defaults | style)
    ax.set_axis_off()
    return ax


def show_image(ax: Axes | None, image: AnnotatedImage | ImageLike) -> Axes:
    planes = np.clip(read_planes(as_annotated(image).read(), color=True) / 255, 0, 1)
    pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, -1)
    return show_array(ax, pixels, vmin=0, vmax=1)


def draw_box(ax: Axes, box: np.ndarray, color: str, width: float = 2) -> None:
    x0, y0, x1, y1 = box
    ax.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=color, linewidth=width))


def mosaic(tiles: np.ndarray) -> np.ndarray:
    """Tiles (rows, columns, height, width, ...) as one picture."""
    rows, columns, height, width = tiles.shape[:4]
    return tiles.swapaxes(1, 2).reshape(rows * height, columns * width, *tiles.shape[4:])


def contact_sheet(tiles: np.ndarray, fill: float, columns: int | None = None) -> np.ndarray:
    """Tiles (n, height, width, ...) in a grid, a pixel apart."""
    columns = columns or int(np.ceil(np.sqrt(len(tiles))))
    gaps = [(0, -len(tiles) % columns), (0, 1), (0, 1)] + [(0, 0)] * (tiles.ndim - 3)
    spaced = np.pad(tiles, gaps, constant_values=fill)
    return mosaic(spaced.reshape(-1, columns, *spaced.shape[1:]))[:-1, :-1]
