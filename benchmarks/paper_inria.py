"""The HSC paper on INRIA: table 1, figure 4, and half of figure 5."""

import time
from dataclasses import asdict, dataclass
from functools import partial

import inria
from ledger import Ledger, figure, scores, with_seconds

import hscfeat as hf


@dataclass(frozen=True)
class Feature:
    """The settings of one run. No atoms means HOG."""

    patch_size: int = 5
    n_atoms: int = 100
    n_nonzero_coefs: int = 1
    method: str = "ksvd"
    power: float = 0.25

    @property
    def name(self):
        return "-".join(map(str, asdict(self).values())) if self.n_atoms else "hog"


class Experiment:
    def __init__(self, args):
        self.args, self.ledger = args, Ledger(args.results / "inria")
        self.models = args.models / "inria"
        self.models.mkdir(parents=True, exist_ok=True)

    def images(self, split):
        return hf.datasets.load_inria(self.args.data / "INRIAPerson", split)

    def trained(self, name, make_features):
        if not (path := self.models / f"{name}.npz").exists():
            features, began = make_features(), time.process_time()
            detector = inria.train(self.images("train"), features, validate=False, n_jobs=1)
            with_seconds(detector, time.process_time() - began).save(path)
        return hf.load(path)

    def detector(self, feature):
        learn = partial(inria.learn_features, self.images("train"), n_jobs=1, **asdict(feature))
        return self.trained(feature.name, learn)

    def measure(self, name, make_detector, settings):
        detector, began = make_detector(), time.process_time()
        curve = hf.evaluation.evaluate_detector(detector, self.images("test"), n_jobs=1)
        seconds = {"test": round(time.process_time() - began)}
        if detector.report:
            seconds["train"] = round(detector.report.seconds)
        self.ledger[name] = scores(curve) | {"settings": settings, "cpu_seconds": seconds}

    def jobs(self, features):
        """The longest first, so that the cores finish together."""
        left = {feature for feature in features if feature.name not in self.ledger}
        return [
            partial(self.measure, f.name, partial(self.detector, f), inria.SETTINGS | asdict(f))
            for f in sorted(left, key=lambda f: (-f.n_atoms * f.n_nonzero_coefs, -f.patch_size))
        ]

    def ap(self, name, kind="ap"):
        return figure(self.ledger.ap(name, kind))


class Table1(Experiment):
    def rounds(self):
        jobs = self.jobs(Feature(side, n_atoms) for side, n_atoms, _ in inria.MODELS.values())
        if "release4" not in self.ledger:
            path, settings = self.args.release / "inriaperson_final.mat", {"box_prediction": False}
            load = partial(hf.load_dpm_release, path, **settings)
            jobs.append(partial(self.measure, "release4", load, settings))
        yield jobs

    def tables(self):
        rows = [
            (f"HSC {side}x{side}, {n} atoms" if n else "HOG", Feature(side, n).name, paper)
            for side, n, paper in inria.MODELS.values()
        ]
        rows.append(("Release 4, with parts", "release4", 84.9))
        table = [[title, self.ap(n), paper, self.ap(n, "area_ap")] for title, n, paper in rows]
        return {"table1": [["Model", "AP", "Paper", "Area AP"], *table]}


class Figure4(Experiment):
    sizes, powers = (25, 100, 200), (0.1, 0.25, 0.5, 1.0)
    curves = (
        ("5x5", {}),
        ("5x5, 2 atoms a pixel", {"n_nonzero_coefs": 2}),
        ("5x5, by K-means", {"method": "kmeans"}),
        ("3x3", {"patch_size": 3}),
        ("7x7", {"patch_size": 7}),
        ("9x9", {"patch_size": 9}),
    )

    def rounds(self):
        features = [Feature(n_atoms=n, **own) for _, own in self.curves for n in self.sizes]
        yield self.jobs([*features, *(Feature(power=power) for power in self.powers)])

    def tables(self):
        by_size = [
            [title, *(self.ap(Feature(n_atoms=n, **own).name) for n in self.sizes)]
            for title, own in self.curves
        ]
        by_power = ["AP", *(self.ap(Feature(power=power).name) for power in self.powers)]
        return {
            "figure4": [["Patches", *(f"{n} atoms" for n in self.sizes)], *by_size],
            "figure4_power": [["Power", *self.powers], by_power],
        }


class Figure5(Experiment):
    sizes, kinds = (20, 50, 100), ("model", "data")

    def shortened(self, kind, size):
        whole = self.detector(Feature())
        if kind == "model":
            return whole.features.with_projection(hf.model_projection([whole], size))
        basis = hf.data_projection(whole.features, self.images("train")[::8], size, n_jobs=1)
        return whole.features.with_projection(basis)

    def rounds(self):
        yield self.jobs([Feature()])
        runs = {f"{kind}{size}": (kind, size) for size in self.sizes[::-1] for kind in self.kinds}
        jobs = []
        for name, (kind, size) in runs.items():
            if name not in self.ledger:
                train = partial(self.trained, name, partial(self.shortened, kind, size))
                settings = inria.SETTINGS | asdict(Feature()) | {"svd_of": kind, "channels": size}
                jobs.append(partial(self.measure, name, train, settings))
        yield jobs

    def tables(self):
        rows = [[size, *(self.ap(f"{kind}{size}") for kind in self.kinds)] for size in self.sizes]
        whole = [300, *[self.ap(Feature().name)] * 2]
        return {"figure5_inria": [["Channels", "SVD of the model", "Of the data"], *rows, whole]}
