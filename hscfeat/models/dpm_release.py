"""The star models of the DPM releases 4 and 5 (Felzenszwalb, Girshick and McAllester)."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .._archive import MAX_MODEL_BYTES, PathLike
from ..detection import Component, Detector
from ..features import HOG

_FIXED_SPRING = 100  # the releases pin a root by making it too costly to move
_READER = """
import pickle, sys, scipy.io
options = dict(squeeze_me=True, struct_as_record=False, variable_names=["model"])
pickle.dump(scipy.io.loadmat(sys.stdin.buffer, **options), sys.stdout.buffer)
"""


def _read_mat(path: PathLike) -> dict[str, Any]:
    """In a process of its own, since some damaged files crash SciPy's reader."""
    with open(path, "rb") as file:
        run = subprocess.run([sys.executable, "-P", "-c", _READER], stdin=file, capture_output=True)
    if run.returncode:
        complaints = run.stderr.decode(errors="replace").splitlines() if run.returncode == 1 else []
        raise ValueError(complaints[-1] if complaints else "it is damaged")
    return pickle.loads(run.stdout)


class _Grammar:
    """A release's model. Release 4 keeps weights in its rules, and release 5 in blocks."""

    def __init__(self, model: Any) -> None:
        self.model, self.has_blocks = model, hasattr(model, "blocks")

    def rules(self, symbol: int) -> np.ndarray:
        return np.atleast_1d(self.model.rules[symbol - 1])

    def weights(self, owner: Any) -> np.ndarray:
        holder = self.model.blocks[owner.blocklabel - 1] if self.has_blocks else owner
        return np.array(holder.w, float)

    def filter(self, symbol: int) -> np.ndarray:
        if self.model.symbols[symbol - 1].type != "T":
            raise ValueError("it is a deeper grammar, and only mixtures of star models are read")
        entry = np.atleast_1d(self.model.filters)[self.model.symbols[symbol - 1].filter - 1]
        weights = self.weights(entry).reshape((*entry.size, -1), order="F")
        if weights.shape[2] != HOG.n_channels + 1:
            raise ValueError(f"its filters have {weights.shape[2]} channels, and not HOG's 32")
        if self.has_blocks and entry.flip:
            return weights[:, ::-1, [*HOG.mirror_permutation, HOG.n_channels]]
        return weights

    def offset(self, rule: Any) -> float:
        return float(self.weights(rule.offset)) * (
            self.model.features.bias if self.has_blocks else 1
        )

    def member(self, symbol: int) -> tuple[np.ndarray, np.ndarray, float]:
        """The filter that a symbol stands for, its deformation weights, and its offset."""
        if self.model.symbols[symbol - 1].type == "T":
            return self.filter(symbol), np.tile([_FIXED_SPRING, 0.0], 2), 0.0
        rule, *others = self.rules(symbol)
        if others or rule.type != "D":
            raise ValueError("it is a grammar with choices, and only mixtures of stars are read")
        deformation = getattr(rule, "def")
        springs = self.weights(deformation) * (1, -1, 1, -1)  # they measure from part to anchor
        if self.has_blocks and deformation.flip:
            springs[1] *= -1
        return self.filter(rule.rhs), springs, self.offset(rule)

    def component(self, rule: Any, predictor: Any) -> Component:
        if rule.type != "S":
            raise ValueError("it is a grammar that does not start with a mixture")
        filters, springs, offsets = zip(*map(self.member, np.atleast_1d(rule.rhs)), strict=True)
        anchors = np.array(rule.anchor.tolist(), int).reshape(-1, 3)
        if (
            anchors[0].any()
            or (anchors[1:, 2] != 1).any()
            or springs[0][::2].min() < _FIXED_SPRING
            or tuple(rule.detwindow) != filters[0].shape[:2]
        ):
            raise ValueError("it is a grammar other than a fixed root with parts an octave finer")
        _, finest, coarser = self.weights(rule.loc) if hasattr(rule, "loc") else np.zeros(3)
        edges = ("x1", "y1", "x2", "y2") if hasattr(predictor, "x1") else ()
        return Component(
            root=filters[0],
            bias=self.offset(rule) + sum(offsets) + coarser,
            parts=np.array(filters[1:]),
            anchors=anchors[1:, 1::-1],
            deformations=np.reshape(springs[1:], (-1, 4)),
            finest_bias=finest - coarser,
            box_regression=np.stack([getattr(predictor, e) for e in edges], 1) if edges else None,
        )

    def detector(self, box_prediction: bool) -> Detector:
        model = self.model
        rules = self.rules(model.start)
        predictors = np.atleast_1d(getattr(model, "bboxpred", []))
        if not (box_prediction and len(predictors)):
            predictors = np.full(len(rules), None)
        label = str(getattr(model, "class"))
        return Detector(
            HOG(int(model.sbin)),
            [self.component(*each) for each in zip(rules, predictors, strict=True)],
            "person" if label == "inriaperson" else label,
            threshold=float(model.thresh),
            interval=int(model.interval),
            max_displacement=4 if self.has_blocks else None,
            extra_octave=self.has_blocks and bool(model.features.extra_octave),
        )


def load_dpm_release(path: PathLike, *, box_prediction: bool = True) -> Detector:
    """Read a ``*_final.mat`` star model of the DPM release 4 or 5. Other grammars are refused.

    Parameters
    ----------
    path : path
    box_prediction : bool
        Use the model's box predictor, as the published figures do.

    Returns
    -------
    Detector
        With the release's threshold, which is set for high recall.
    """
    if Path(path).stat().st_size > MAX_MODEL_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_MODEL_BYTES} bytes")
    try:
        contents = _read_mat(path)
        if not hasattr(contents.get("model"), "rules"):
            raise ValueError("it holds no model of release 4 or 5")
        return _Grammar(contents["model"]).detector(box_prediction)
    except Exception as error:  # a damaged file may hold anything
        raise ValueError(f"cannot import {path}: {error}") from error
