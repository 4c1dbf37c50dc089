"""Learn the bundled dictionary: 100 atoms of 5x5, by K-SVD, from the VOC2007 training images.

python examples/learn_dictionary.py VOC_FOLDER hscfeat/features/dictionary.npz
"""

import argparse

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("output")
args = parser.parse_args()

images = hf.datasets.load_voc(args.voc, "train")
hf.HSC.learn(images, n_atoms=100, patch_size=5, n_patches=500_000, random_state=0).save(args.output)
