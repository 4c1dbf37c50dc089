"""Train an action classifier on your own videos: a folder of them for each class.

python examples/train_actions.py FOLDER [--actor-pattern '(.+?)_'] [--predict new.mp4 ...]

Saves the classifier, a preview of the windows, the patterns and the confusion matrix.
"""

import argparse
from pathlib import Path

from matplotlib import pyplot

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("--actor-pattern", help="a regular expression that finds the actor in a name")
parser.add_argument("--predict", nargs="+", default=[], metavar="VIDEO")
parser.add_argument("--output", type=Path, default="actions")
args = parser.parse_args()

clips = hf.datasets.load_clips(args.folder, args.actor_pattern)
args.output.mkdir(parents=True, exist_ok=True)
windows = hf.actions.person_windows(clips[0])
hf.plot.windows(windows).savefig(args.output / "windows.png")

classifier = hf.ActionClassifier().fit(clips)
classifier.save(args.output / "classifier.npz")
figure, axes = pyplot.subplots(2, 3, figsize=(13, 6), layout="constrained")
for row, (kind, descriptor) in zip(axes, classifier.descriptors_.items(), strict=True):
    fields = hf.actions.vector_fields(windows, kind, [len(windows) // 2])
    frame = hf.actions.rectified_maps(fields, kind)[0]
    hf.plot.patterns(descriptor.vnmf, row[0]).set_title(f"Patterns of the {kind}")
    hf.plot.activations(descriptor.vnmf, frame, row[1]).set_title("Activations")
    hf.plot.reconstruction(descriptor.vnmf, frame, row[2]).set_title("Input and reconstruction")
figure.savefig(args.output / "patterns.png")

leave_out = "actor" if args.actor_pattern else "clip"
report = hf.evaluation.evaluate_actions(classifier, clips, leave_out)
print(
    f"Accuracy on {len(clips)} clips, leaving out one {leave_out} at a time: {report.accuracy:.2f}"
)
hf.plot.confusion(report).figure.savefig(args.output / "confusion.png")
for video in args.predict:
    print(f"{video}: {classifier.predict([video])[0]}")
