"""Time the public calls beside their peers, and write the tables of docs/speed.rst.

HSCFEAT_DATA=FOLDER python benchmarks/run.py [SUITE ...]

FOLDER holds VOCdevkit/, INRIAPerson/ and weizmann/. Needs the bench extra. Run nothing else
meanwhile, and leave OPENBLAS_CORETYPE unset. Exits with 1 if a target is missed.
"""

import argparse
import importlib
import sys
from pathlib import Path

import cv2
from ledger import ROOT, hardware, write_table
from threadpoolctl import threadpool_info, threadpool_limits
from timing import gflops

SUITES = ["coding", "features", "pedestrians", "parts", "threads", "scaling", "data", "vnmf"]
COLUMNS = ["Work", "ms", "MB", "Beside", "Its ms", "Speed-up", "Target"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
parser.add_argument("--tables", type=Path, default=ROOT / "docs/speed")
args = parser.parse_args()
suites = {name: importlib.import_module(name) for name in args.suites}

missed = False
cv2.setNumThreads(1)
with threadpool_limits(1):
    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    print(f"{hardware()}; BLAS kernels {sorted(blas)}; {gflops():.0f} GFLOP/s in float32")
    for name, suite in suites.items():
        table = [COLUMNS]
        for row in suite.rows():
            table.append(row.cells())
            print("{:<58}{:>8} ms{:>7} MB  {:<36}{:>8} ms{:>7}x  {}".format(*table[-1]), flush=True)
            missed |= row.missed
        write_table(args.tables / f"{name}.csv", table)
sys.exit(int(missed))
