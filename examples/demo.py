"""Learn a dictionary, train a face detector, and find faces in two photographs that it never saw.

python examples/demo.py [demo.png]

Then the bundled VOC models name a cat, a motorcycle and a person, each by their best box.
Every image ships with scikit-image or Matplotlib, so nothing is downloaded.
"""

import argparse

import skimage.data
from matplotlib import cbook, pyplot

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", nargs="?", default="demo.png")
args = parser.parse_args()

scenes = [
    "brick",
    "chelsea",
    "clock",
    "coffee",
    "coins",
    "grass",
    "gravel",
    "moon",
    "page",
    "rocket",
]
backgrounds = [getattr(skimage.data, name)() for name in scenes]
backgrounds.append(skimage.data.stereo_motorcycle()[0])
faces = [
    hf.AnnotatedImage(crop, [(0, 0, 25, 25)], "face", complete=False)
    for crop in skimage.data.lfw_subset()[:100]
]

hsc = hf.HSC.learn(backgrounds, n_atoms=100, patch_size=5, random_state=0)
detector = hf.train_detector(faces, "face", hsc, negatives=backgrounds, root_shape=(6, 6))
print(detector.report)
# Faces in photographs are less alike than these crops, so trade some precision for recall.
detector = detector.with_threshold(precision=0.95)

photographs = {
    "astronaut": skimage.data.astronaut(),
    "grace_hopper": cbook.get_sample_data("grace_hopper.jpg", asfileobj=False),
}
figure, axes = pyplot.subplots(3, 3, figsize=(12, 11), layout="constrained")
hf.plot.dictionary(hsc, axes[0, 0]).set_title("Learned dictionary")
portrait = photographs["astronaut"][40:200, 144:304]
hf.plot.cells(hsc, portrait, axes[0, 1]).set_title("HSC cells")
hf.plot.cells(hf.HOG(), portrait, axes[0, 2]).set_title("HOG cells")
for ax, (name, photograph) in zip(axes[1], photographs.items(), strict=False):
    found = detector.detect(photograph)
    for box, score in zip(found.boxes, found.scores, strict=True):
        print(f"{name}: face at {box.round().tolist()}, score {score:.2f}")
    hf.plot.detections(photograph, found, ax).set_title(name)
hf.plot.responses(detector, photograph, found.boxes[0], ax=axes[1, 2])
axes[1, 2].set_title("What each cell adds to the score")

classes = ["bicycle", "bus", "car", "cat", "diningtable", "motorbike", "person"]
detectors = {name: hf.load_pretrained(f"voc-{name}") for name in classes}
pictures = [skimage.data.chelsea(), skimage.data.stereo_motorcycle()[0], skimage.data.camera()]
batch = hf.detect_many(detectors, pictures, threshold=-1)
for ax, picture, results in zip(axes[2], pictures, batch, strict=True):
    best = max(results, key=lambda name: results[name].scores.max(initial=-1))
    title = f"Best box of 7 bundled models: {best}"
    hf.plot.detections(picture, results[best][:1], ax).set_title(title)
    print(title)
figure.savefig(args.output, dpi=100)
print(f"Saved {args.output}")
