"""Print the VNMF paper's table 1 for the Weizmann actions, leaving out one actor at a time.

python examples/weizmann.py WEIZMANN_FOLDER [--sources masks video] [--sizes 8 16 24]

"masks" takes the silhouettes as frames, and "video" the clips that are in the folder. Patterns are
learned once, without labels, from 400 frames of all clips; --patterns-per-fold learns them without
the held-out actor.
"""

import argparse
import itertools
import time

import hscfeat as hf

INPUTS = {"gradient": ["gradient"], "flow": ["flow"], "both": ["gradient", "flow"]}
REDUCTIONS = {"reduced to 100": 100, "not reduced": None}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("weizmann")
parser.add_argument("--sources", nargs="+", default=["masks", "video"])
parser.add_argument("--descriptors", nargs="+", default=["vnmf", "hog"])
parser.add_argument("--sizes", nargs="+", type=int, default=[8, 16, 24])
parser.add_argument("--patterns-per-fold", action="store_true")
args = parser.parse_args()

variants = {
    f"{reduction} {name}": {"inputs": inputs, "n_dimensions": n}
    for reduction, n in REDUCTIONS.items()
    for name, inputs in INPUTS.items()
}
columns = list(itertools.product(INPUTS, args.sizes))
began = time.perf_counter()
for source in args.sources:
    clips = hf.datasets.load_weizmann(args.weizmann, source)
    print(f"\n{len(clips)} clips ({source})")
    print(" " * 22 + "".join(f"{f'{name} {size}':>12}" for name, size in columns), flush=True)
    for descriptor in args.descriptors:
        reports = {
            size: hf.evaluation.compare_actions(
                hf.ActionClassifier(descriptor, n_components=size),
                clips,
                variants,
                patterns_per_fold=args.patterns_per_fold,
            )
            for size in args.sizes
        }
        for reduction in REDUCTIONS:
            cells = (reports[size][f"{reduction} {name}"].accuracy for name, size in columns)
            title = f"{descriptor.upper()}, {reduction}"
            print(f"{title:<22}" + "".join(f"{cell:>12.2f}" for cell in cells), flush=True)
print(f"\n{time.perf_counter() - began:.0f} s")
