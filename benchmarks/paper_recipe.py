"""Our recipe on the HSC paper's test sets. These runs make the bundled models."""

from dataclasses import replace

import numpy as np
import paper_voc
from ledger import figure


def in_half_precision(detector):
    """Filters rounded so compress to about half, and still hold more than the bytes that scan."""
    components = [
        replace(each, root=each.root.astype(np.float16), parts=each.parts.astype(np.float16))
        for each in detector.components
    ]
    return replace(detector, components=components)


class Voc(paper_voc.Table2b):
    classes = ("bicycle", "bus", "car", "cat", "diningtable", "motorbike", "person")
    stored = staticmethod(in_half_precision)

    def options(self, label):
        cache_bytes = 6 * 2**30 if label == "person" else 2**31
        return {"recipe": "tuned", "mine_around_boxes": True, "cache_bytes": cache_bytes}

    def rounds(self):
        classes = [label for label in self.classes if label in self.args.classes]
        yield self.jobs("recipe", None, classes, self.args.jobs)

    def tables(self):
        rows = {
            label: [self.ap("recipe", label), self.ap("hsc", label), paper_voc.PAPER[label][3]]
            for label in self.classes
        }
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        head = ["Class", "Our recipe", "The paper's, run here", "As published"]
        return {"recipe_voc": [head, *([label, *map(figure, row)] for label, row in rows.items())]}
