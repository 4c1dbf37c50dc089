"""Reproduce one table or figure of the HSC paper, or run our recipe on its test sets.

python benchmarks/paper.py EXPERIMENT DATA_FOLDER RELEASE4_FOLDER [--classes ...] [--features ...]

DATA_FOLDER holds VOCdevkit/ and INRIAPerson/. Each core takes one job at a time. A stopped run
resumes: finished results and models are kept, and training on VOC has checkpoints.
"""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "examples"))  # the protocols are the examples'

import paper_inria
import paper_recipe
import paper_voc
from joblib import Parallel, cpu_count, delayed
from ledger import RESULTS, ROOT, write_table

# Each experiment yields rounds of jobs. Its tables show what has been measured so far.
EXPERIMENTS = {
    "table1": [paper_inria.Table1],
    "table2a": [paper_voc.Table2a],
    "table2b": [paper_voc.Table2b],
    "figure4": [paper_inria.Figure4],
    "figure5": [paper_inria.Figure5, paper_voc.Figure5],
    "recipe_voc": [paper_recipe.Voc],
    "recipe_inria": [paper_recipe.Inria],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("experiment", choices=EXPERIMENTS)
parser.add_argument("data", type=Path)
parser.add_argument("release", type=Path, help="the folder of CLASS_final.mat files")
parser.add_argument("--classes", nargs="*", choices=paper_voc.CLASSES, default=paper_voc.CLASSES)
parser.add_argument("--features", nargs="*", choices=["hsc", "hog"], default=["hsc", "hog"])
parser.add_argument("--jobs", type=int, default=cpu_count())
parser.add_argument("--models", type=Path, default=ROOT / "build/paper")
parser.add_argument("--results", type=Path, default=RESULTS)
parser.add_argument("--tables", type=Path, default=ROOT / "docs/paper")

if __name__ == "__main__":
    args = parser.parse_args()
    for experiment in (kind(args) for kind in EXPERIMENTS[args.experiment]):
        for jobs in experiment.rounds():
            Parallel(args.jobs, batch_size=1)(delayed(job)() for job in jobs)
        for name, table in experiment.tables().items():
            write_table(args.tables / f"{name}.csv", table)
            print(name, *(", ".join(map(str, row)) for row in table), sep="\n")
