import numpy as np
import pytest
from PIL import Image

import hscfeat as hf
from hscfeat.datasets import load_inria, load_voc, read_voc_results, write_voc_results

VOC_XML = """<annotation><filename>wrong.jpg</filename>
<object><name> vélo </name>
  <part><name>wheel</name><bndbox><xmin>5</xmin><ymin>5</ymin><xmax>6</xmax><ymax>6</ymax></bndbox>
  </part>
  <bndbox><xmin>0</xmin><ymin>2.5</ymin><xmax>20</xmax><ymax>30</ymax></bndbox></object>
<object><name>car</name><difficult>1</difficult>
  <bndbox><xmin>9</xmin><ymin>1</ymin><xmax>3</xmax><ymax>8</ymax></bndbox></object>
</annotation>"""


def write(path, text="", encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def write_image(path, size=(40, 32), mode="RGB"):
    write(path)
    Image.new(mode, size).save(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("image", ["a b.JPG", "A b.png"])
def test_voc_xml_beside_its_image(tmp_path, encoding, image):
    write(tmp_path / "a b.xml", VOC_XML.replace("\n", "\r\n"), encoding)
    write_image(tmp_path / image)
    (sample,) = load_voc(tmp_path)
    assert sample.boxes.tolist() == [[0, 1.5, 20, 30], [2, 0, 9, 8]]
    assert (sample.labels, sample.difficult.tolist()) == (("vélo", "car"), [False, True])
    assert sample.read().shape == (32, 40, 3)


def test_voc_splits_and_class_lists(tmp_path):
    root = tmp_path / "VOCdevkit/VOC2007"
    for name in ("a", "b", "c", "shot 1"):
        write(root / f"Annotations/{name}.xml", VOC_XML)
    write(root / "ImageSets/Main/train.txt", "\ufeffb\r\n\r\n shot 1 \r\nA.jpg\r\n")
    write(root / "ImageSets/Main/train_val.txt", "a  1\nb -1\nc  0\nshot 1 -1\n")
    write(root / "ImageSets/Main/test.txt", "lost\n")
    assert [sample.name for sample in load_voc(tmp_path, "train")] == ["b", "shot 1", "a"]
    assert [sample.name for sample in load_voc(root, "train_val")] == ["a", "c"]
    with pytest.raises(FileNotFoundError, match=r"the splits are \['test', 'train'\]"):
        load_voc(root, "val")
    with pytest.raises(FileNotFoundError, match="lists 'lost'"):
        load_voc(root, "test")


@pytest.mark.parametrize(
    "text", [VOC_XML[:-9], VOC_XML.replace("2.5", "2,5"), VOC_XML.replace("<ymax>8</ymax>", "")]
)
def test_a_bad_voc_file_is_named(tmp_path, text):
    write(tmp_path / "bad.xml", text)
    with pytest.raises(ValueError, match=r"bad\.xml"):
        load_voc(tmp_path)[0]


def test_voc_results_round_trip(tmp_path):
    images = [hf.AnnotatedImage(f"{name}.jpg") for name in ("é $1", "empty")]
    found = [hf.Detections([(0, 1, 10.5, 20), (3, 3, 4, 4)], [0.25, -1.125]), hf.Detections()]
    write_voc_results(tmp_path / "out.txt", found, images)
    assert (tmp_path / "out.txt").read_text("utf-8").startswith("é $1 0.25 1.000 2.000 10.500 20")
    for ours, read in zip(found, read_voc_results(tmp_path / "out.txt", images), strict=True):
        np.testing.assert_array_equal(
            np.c_[ours.boxes, ours.scores], np.c_[read.boxes, read.scores]
        )
    with pytest.raises(ValueError, match="line 1: no image is named 'é \\$1'"):
        read_voc_results(tmp_path / "out.txt", images[1:])
    with pytest.raises(ValueError, match="distinct"):
        write_voc_results(tmp_path / "out.txt", found, images[:1] * 2)


@pytest.mark.parametrize(("origin", "x0"), [("(0, 0)", 5), ("(1, 1)", 4), (None, 5)])
def test_inria_annotations(tmp_path, origin, x0):
    lines = ['Database : "The INRIA Rhône-Alpes Annotated Person Database"']
    lines += [f"# Top left pixel co-ordinates : {origin}"] * (origin is not None)
    lines += [
        'Bounding box for object 1 "PASperson" (Xmin, Ymin) - (Xmax, Ymax) : (5, 6) - (14, 25)'
    ]
    write(tmp_path / "Train/annotations/a.txt", "\r\n".join(lines), "latin-1")
    for name in ("pos/a.png", "neg/a.jpg", "neg/b.png"):
        write_image(tmp_path / "Train" / name)
    train = load_inria(tmp_path, "train")
    assert [sample.name for sample in train] == ["pos/a", "neg/a", "neg/b"]
    assert train[0].boxes.tolist() == [[x0, x0 + 1, x0 + 10, x0 + 21]]


def test_inria_crops_of_one_photograph_form_a_group(tmp_path):
    for name in ("crop1a", "crop1b", "person_2a"):
        write_image(tmp_path / f"96X160H96/Train/pos/{name}.png", (96, 160), "RGBA")
    write_image(tmp_path / "Train/neg/n.png")
    crops = load_inria(tmp_path, "train")[:3]
    assert [crop.group for crop in crops] == ["crop1", "crop1", "person_2"]
    assert crops[0].read().shape == (160, 96, 3)
    assert not crops[0].complete


def test_records_refuse_boxes_that_cannot_be_meant():
    with pytest.raises(ValueError, match="x0 <= x1"):
        hf.AnnotatedImage("a.png", [(50, 50, 20, 20)], "x")
    with pytest.raises(ValueError, match="2 labels for the 1 boxes of a"):
        hf.AnnotatedImage("a.png", [(0, 0, 20, 20)], ["x", "y"])
