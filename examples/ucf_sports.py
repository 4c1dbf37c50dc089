"""Print the VNMF paper's table 2 for UCF Sports, leaving out one clip at a time.

python examples/ucf_sports.py UCF_SPORTS_FOLDER
"""

import argparse

import hscfeat as hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ucf_sports")
args = parser.parse_args()

clips = hf.datasets.load_ucf_sports(args.ucf_sports)
variants = {"gradient": {"inputs": ["gradient"]}, "flow": {"inputs": ["flow"]}, "both": {}}
print(f"{len(clips)} clips")
for descriptor in ("vnmf", "hog"):
    classifier = hf.ActionClassifier(descriptor)
    reports = hf.evaluation.compare_actions(classifier, clips, variants, leave_out="clip")
    print(
        descriptor.upper(), *(f"{name} {report.accuracy:.2f}" for name, report in reports.items())
    )
