import io

import numpy as np
import pytest
from matplotlib import pyplot
from scenes import random_detector
from test_features import every_feature

import hscfeat as hf


@pytest.fixture(autouse=True)
def render_and_close():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).savefig(io.BytesIO(), dpi=30)
    pyplot.close("all")


def test_dictionary_shows_every_atom():
    picture = hf.plot.dictionary(hf.HSC()).images[0].get_array()
    assert picture.count() == 100 * 25


def test_hog_cells_draw_the_edge_and_not_the_gradient():
    picture = hf.plot.cells(hf.HOG(), np.tile(np.arange(8) > 3, (8, 1))).images[0].get_array()
    assert picture[:, 7].min() == 1
    assert picture[7, 0] == 0


@every_feature
def test_cells_and_models_of_every_feature(features, photo, rng):
    picture = hf.plot.cells(features, photo).images[0].get_array()
    assert picture.shape[0] * 25 == picture.shape[1] * 20
    figure = hf.plot.model(random_detector(features, rng, label=r"$\broken{$"))
    assert [len(ax.images) for ax in figure.axes] == [1] * 3 + [2] * 6


def test_detections_responses_and_curves(detector, unseen):
    found = detector.detect(unseen[0])
    ax = hf.plot.detections(unseen[0], found)
    np.testing.assert_allclose(ax.patches[0].get_bbox().extents, found.boxes[0])
    on_object = hf.plot.responses(detector, unseen[0], unseen[0].boxes[0]).images[1].get_array()
    on_other = hf.plot.responses(detector, unseen[0], unseen[0].boxes[1]).images[1].get_array()
    assert on_object.sum() > on_other.sum()
    ax = hf.plot.precision_recall({r"_$\broken{$": detector.report.held_out})
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), detector.report.held_out.recall)
    assert "broken" in ax.get_legend().texts[0].get_text()


def test_mistakes_shows_the_worst_first(unseen):
    found = [
        hf.Detections(unseen[0].boxes, [-0.5, 0.2]),  # the second box is a cross
        hf.Detections(unseen[1].boxes[1:], [0.9]),
        hf.Detections(unseen[2].boxes[:1], [1]),
    ]
    figure = hf.plot.mistakes(found, unseen[:3], "ring", threshold=0, n=3)
    assert [ax.get_title() for ax in figure.axes] == [
        *("scene1: not found", "scene0: -0.50", ""),
        *("scene1: 0.90", "scene0: 0.20", ""),
    ]
