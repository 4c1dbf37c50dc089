"""Time the public calls on one thread, beside their peers. Exits with 1 if a target is missed.

python benchmarks/run.py [SUITE ...]

Needs the bench extra. Run nothing else meanwhile, and leave OPENBLAS_CORETYPE unset.
"""

import argparse
import importlib
import sys

from threadpoolctl import threadpool_info, threadpool_limits
from timing import gflops

import hscfeat as hf

SUITES = ["features", "parts", "vnmf"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
suites = [importlib.import_module(name) for name in parser.parse_args().suites]

missed = False
with threadpool_limits(1):
    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    print(f"Tier {hf.simd_tier()}; BLAS kernels {sorted(blas)}; {gflops():.0f} GFLOP/s in float32")
    for suite in suites:
        for row in suite.rows():
            print(row, flush=True)
            missed |= row.missed
sys.exit(missed)
