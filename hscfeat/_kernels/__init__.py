"""The compiled kernels of the best vector tier that this CPU runs.

Call them as ``_kernels.name(...)``; the ``.pyi`` files document each. They check that shapes fit
together, and leave all other validation to their callers.
"""

import importlib
import importlib.util
import os
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .aggregate import hsc_cells as hsc_cells
    from .correlate import correlate as correlate
    from .correlate_fft import correlate_fft as correlate_fft
    from .correlate_fft import fill_scores as fill_scores
    from .distance_transform import add_parts as add_parts
    from .distance_transform import distance_transform as distance_transform
    from .distance_transform import place_parts as place_parts
    from .hog import gradient_votes as gradient_votes
    from .hog import hog_cells as hog_cells
    from .ksvd import update_atoms as update_atoms
    from .matmul import project as project
    from .matmul import round_cells as round_cells
    from .omp import omp as omp
    from .pixel_bytes import code_pixels_in_bytes as code_pixels_in_bytes
    from .pixel_codes import code_pixels as code_pixels
    from .resample import planes_to_grey as planes_to_grey
    from .resample import resample as resample
    from .resample import split_rgb as split_rgb
    from .svm import quantize as quantize
    from .svm import svm_sweep as svm_sweep
    from .tiles import Tiles as Tiles
    from .tiles import transform_tiles as transform_tiles
    from .vnmf import correlate_patterns as correlate_patterns
    from .vnmf import multiplicative_steps as multiplicative_steps
    from .vnmf import reconstruct as reconstruct
    from .vnmf import sum_patches as sum_patches
    from .vnmf_descent import coordinate_descent as coordinate_descent
    from .windows import gather_windows as gather_windows
    from .windows import suppress as suppress
else:

    def __getattr__(name: str) -> Any:
        return getattr(active, name)


WIDEST = 16


def _load(tier: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{tier}")


def available_tiers() -> list[str]:
    """The tiers that are built and that this CPU runs, slowest first."""
    supported = ["baseline", "avx2", "avx512"][: _load("baseline").best_tier() + 1]
    return [tier for tier in supported if importlib.util.find_spec(f"{__name__}.{tier}")]


def load_tier(tier: str | None) -> ModuleType:
    """The kernels of the named tier, or of the best one."""
    tiers = available_tiers()
    if tier and tier not in tiers:
        raise ValueError(f"HSCFEAT_SIMD is {tier!r}, but this machine runs only {', '.join(tiers)}")
    return _load(tier or tiers[-1])


def simd_tier() -> str:
    """Name the vector instructions in use.

    Returns
    -------
    str
        ``"baseline"``, ``"avx2"`` or ``"avx512"``. The best that the CPU has is chosen at import,
        unless the environment variable ``HSCFEAT_SIMD`` names another.
    """
    return active.__name__.rpartition(".")[2]


def round_up(n: int, step: int = WIDEST) -> int:
    return -(-n // step) * step


def padded(array: np.ndarray) -> np.ndarray:
    """A float32 copy on a cache line, its last axis zero-filled to whole vectors of any tier."""
    shape = (*array.shape[:-1], round_up(array.shape[-1]))
    size = int(np.prod(shape))
    block = np.zeros(size + WIDEST, np.float32)
    start = -block.ctypes.data % 64 // 4
    result = block[start : start + size].reshape(shape)
    result[..., : array.shape[-1]] = array
    return result


active = load_tier(os.environ.get("HSCFEAT_SIMD"))
