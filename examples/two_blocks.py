"""The VNMF paper's figure 2: two blocks that HOG cannot tell apart, and VNMF can.

python examples/two_blocks.py [two_blocks.png]

Both blocks hold the same edges, in another arrangement. A histogram keeps only their directions.
"""

import argparse

import numpy as np
from matplotlib import pyplot

import hscfeat as hf
from hscfeat.actions import gradients, rectified_maps

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", nargs="?", default="two_blocks.png")
args = parser.parse_args()


def amplitude(images):
    return rectified_maps(gradients(255 * np.asarray(images, np.float32)), "gradient")


# Two bars, near each other or apart.
blocks = np.zeros((2, 16, 16))
blocks[0, 3:13, 4:6] = blocks[0, 3:13, 8:10] = 1
blocks[1, 3:13, 2:4] = blocks[1, 3:13, 12:14] = 1

random = np.random.default_rng(0)
scenes = np.zeros((64, 64, 64))
for scene in scenes:
    for y, x in 32 * np.argwhere(np.ones((2, 2))) + random.integers(16, size=(4, 2)):
        scene[y : y + 16, x : x + 16] = np.rot90(blocks[random.integers(2)], random.integers(2))
vnmf = hf.VNMF(n_components=8, random_state=0).fit(amplitude(scenes))

descriptors = {"HOG": hf.BlockHistograms(8), "VNMF": hf.VNMFBlocks(vnmf)}
figure, axes = pyplot.subplot_mosaic("abcd;efgh;pppp", figsize=(11, 7), layout="constrained")
hf.plot.patterns(vnmf, axes["p"]).set_title("Learned patterns")
for row, block in zip(("abcd", "efgh"), blocks, strict=True):
    axes[row[0]].imshow(block, cmap="gray")
    axes[row[0]].set(title="Block", xticks=[], yticks=[])
    hf.plot.activations(vnmf, amplitude([block])[0], axes[row[1]]).set_title("Activations")
    for key, (name, descriptor) in zip(row[2:], descriptors.items(), strict=True):
        axes[key].bar(range(8), descriptor(block).ravel())
        axes[key].set_title(name)
for name, descriptor in descriptors.items():
    distance = np.linalg.norm(descriptor(blocks[0]) - descriptor(blocks[1]))
    print(f"{name} distance between the blocks: {distance:.2f}")
figure.savefig(args.output, dpi=100)
