from dataclasses import replace

import numpy as np
import pytest
from scenes import assert_same_detections, random_detector

import hscfeat as hf
from hscfeat.detection.suppression import suppress


def plain_suppression(boxes, scores, threshold, overlap):
    def area(box):
        return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)

    votes = {}
    for i, box in enumerate(boxes):
        for k in votes:
            common = area([*np.maximum(box, boxes[k])[:2], *np.minimum(box, boxes[k])[2:]])
            if common > overlap * area(box):
                if common / (area(box) + area(boxes[k]) - common) > 0.5:
                    votes[k][i] = max(0.3 - (scores[k] - scores[i]), 0) ** 2
                break
        else:
            if scores[i] > threshold:
                votes[i] = {i: 0.3**2}
    return list(votes), [np.average(boxes[list(v)], 0, list(v.values())) for v in votes.values()]


@pytest.mark.parametrize("overlap", [0, 0.4, 0.9, 1])
def test_suppression_and_voting_equal_their_definition(tier, rng, overlap):
    corners = rng.uniform(0, 60, (150, 2))
    boxes = np.hstack([corners, corners + rng.uniform(20, 40, (150, 2))])
    scores = np.sort(rng.random(150))[::-1]
    expected, voted = plain_suppression(boxes, scores, 0.6, overlap)
    for voting, places in ((True, voted), (False, boxes[expected])):
        kept, found = suppress(boxes, scores, 0.6, overlap, voting)
        assert kept.tolist() == expected
        np.testing.assert_allclose(found, places)


def test_suppression_weighs_a_box_by_its_own_area():
    boxes = np.array([[0, 0, 100, 100], [10, 10, 30, 30], [50, 0, 150, 100], [0, 0, 400, 400.0]])
    scores = np.array([4, 3, 2, 1.0])
    assert suppress(boxes, scores, 0, 0.5, False)[0].tolist() == [0, 2, 3]
    assert suppress(boxes[[1, 0, 2, 3]], scores, 0, 0.5, False)[0].tolist() == [0, 1, 2, 3]


def test_a_voted_box_does_not_depend_on_the_threshold(photo, rng):
    detector = random_detector(hf.HOG(), rng, shapes=[(6, 6)], box_voting=True)
    everything = detector.detect(photo, -1e9)
    assert_same_detections(detector.detect(photo, everything.scores[1]), everything[:1])
    assert not len(detector.detect(photo, everything.scores[0]))
    plain = replace(detector, box_voting=False).detect(photo, -1e9)
    np.testing.assert_array_equal(plain.scores, everything.scores)
    assert (plain.boxes[0] != everything.boxes[0]).any()


def test_a_detectors_overlap_holds_unless_the_call_gives_one(photo, rng):
    usual = random_detector(hf.HOG(), rng)
    lenient = replace(usual, overlap=1)
    assert len(lenient.detect(photo, -1e9)) > len(usual.detect(photo, -1e9))
    assert_same_detections(lenient.detect(photo, -1e9, overlap=0.5), usual.detect(photo, -1e9))
