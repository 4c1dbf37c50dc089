"""Build the Cython kernels once per vector tier."""

import os
import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("hscfeat/_kernels")

if sys.platform == "win32":
    common, tiers = [], {"baseline": []}
else:
    common, tiers = ["-O3", "-g0", "-fno-math-errno", "-fno-wrapv"], {"baseline": []}
    if platform.machine() == "x86_64" and "arm64" not in os.environ.get("ARCHFLAGS", ""):
        tiers["avx2"] = ["-mavx2", "-mfma"]
        tiers["avx512"] = ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma"]

extensions = [
    Extension(
        f"hscfeat._kernels.{tier}",
        [str(KERNELS / f"{tier}.pyx")],
        include_dirs=[str(KERNELS)],
        depends=[str(KERNELS / "simd.h")],
        extra_compile_args=common + flags,
    )
    for tier, flags in tiers.items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": "HSCFEAT_BOUNDSCHECK" in os.environ,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
