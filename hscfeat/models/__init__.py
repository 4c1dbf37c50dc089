"""Reading models: saved ones, bundled ones, and those of the DPM releases."""

from .dpm_release import load_dpm_release
from .stored import load, load_pretrained

__all__ = ["load", "load_dpm_release", "load_pretrained"]
