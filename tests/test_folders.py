import json

import numpy as np
import pytest
from PIL import Image
from test_loaders import write, write_image

import hscfeat as hf
from hscfeat.datasets import load_coco, load_folder, write_coco_results

COCO = {
    "images": [
        {"id": "7", "file_name": "C:\\shots\\Café 1.jpg", "width": 40, "height": 32},
        {"id": 8, "file_name": "empty.png"},
    ],
    "annotations": [{"image_id": 7, "category_id": "3", "bbox": [10, 8, 20, 16]}],
    "categories": [{"id": 3, "name": "vélo "}],
}
EXPORTS = {
    "voc": {
        "labels/Café 1.xml": "<annotation><object><name>vélo</name><bndbox><xmin>11</xmin>"
        "<ymin>9</ymin><xmax>30</xmax><ymax>24</ymax></bndbox></object></annotation>",
        "labels/renamed.xml": "<annotation><filename>empty.png</filename></annotation>",
    },
    "coco": {"result.json": json.dumps(COCO, indent=1, ensure_ascii=False)},
    "yolo": {
        "labels/Café 1.txt": "1 0.5 0.5 0.5 0.5 \n\n",
        "labels/empty.txt": "",
        "labels/classes.txt": "car\nvélo\n",
    },
    "imglab": {
        "training.xml": "<dataset><images><image file='images/Café 1.jpg'>\n"
        "<box top='8' left='10' width='20' height='16'><label>vélo</label></box></image>\n"
        "<image file='images\\empty.png'/></images></dataset>"
    },
}


def export(folder, files, encoding="utf-8"):
    for name in ("cafe\u0301 1.JPG", "empty.png", "unlabelled.png"):
        write_image(folder / "images" / name)
    write(folder / "images/._empty.png")
    write(folder / "notes.txt", "Taken on Monday")
    for name, text in files.items():
        write(folder / name, text.replace("\n", "\r\n"), encoding)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("kind", EXPORTS)
def test_every_export_gives_the_same_images(tmp_path, kind, encoding):
    images = load_folder(export(tmp_path, EXPORTS[kind], encoding))
    assert [(image.boxes.tolist(), image.labels) for image in images] == [
        ([[10, 8, 30, 24]], ("vélo",)),
        ([], ()),
    ]
    assert images[0].read().shape == (32, 40, 3)
    assert "vélo: 1 boxes (0 difficult) in 1 images, median size 20x16" in images.summary()
    assert "1 images have no annotation and are left out, such as unlabelled" in images.summary()
    assert len(load_folder(tmp_path, background=tmp_path)) == 3


def test_several_formats_need_a_choice(tmp_path):
    export(tmp_path, EXPORTS["coco"] | EXPORTS["yolo"])
    with pytest.raises(ValueError, match=r"\['coco', 'yolo'\]"):
        load_folder(tmp_path)
    assert len(load_folder(tmp_path, format="yolo")) == 2
    with pytest.raises(FileNotFoundError, match="3 images, but none of: VOC XML"):
        load_folder(tmp_path, format="voc")


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_yolo_splits_with_equal_names_polygons_and_a_rotated_photograph(tmp_path, layout):
    exif = Image.Exif()
    exif[0x0112] = 6
    write(tmp_path / "data.yaml", "names:\n  0: no\n  1: 010\n")
    for split, line in (("train", "0 0.5 0.5 1 1"), ("val", "1 0 0 0.5 0.25 0.25 1")):
        write(tmp_path / layout.format(kind="labels", split=split) / "a.txt", line)
        write(path := tmp_path / layout.format(kind="images", split=split) / "a.jpg")
        Image.new("L", (40, 20) if split == "train" else (80, 20)).save(path, exif=exif)
    train, val = load_folder(tmp_path)
    assert (train.labels, train.boxes.tolist()) == (("no",), [[0, 0, 20, 40]])
    assert (val.labels, val.boxes.tolist()) == (("010",), [[0, 0, 10, 80]])
    assert train.name != val.name


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("yolo", "0.5 0.5 0.5 0.5", "20 16 20 16", r"1\.txt, line 1: coordinates must be shares"),
        ("yolo", "0.5 0.5 0.5 0.5", "0,5 0,5 0,5 0,5", "line 1: could not convert"),
        ("yolo", "1 0.5", "2 0.5", "class 2 is not one of"),
        ("coco", '"image_id": 7', '"image_id": 9', "unknown image_id 9"),
        ("coco", '"bbox"', '"box"', r"result\.json: an entry has no 'bbox'"),
        ("coco", '"vélo "', "null", "category 3 has no name"),
        ("coco", "empty.png", "gone.png", "names the image 'gone.png'"),
        ("coco", "empty.png", "café 1.jpg", "annotated more than once"),
        ("imglab", "top='8'", "", r"training\.xml: an entry has no 'top'"),
    ],
)
def test_faults_are_named(tmp_path, kind, old, new, message):
    export(tmp_path, {name: text.replace(old, new) for name, text in EXPORTS[kind].items()})
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        load_folder(tmp_path)


def test_coco_crowds_and_results(tmp_path):
    crowd = {"image_id": 8, "category_id": 3, "bbox": [0, 0, 9, 9], "iscrowd": 1}
    content = COCO | {"annotations": [*COCO["annotations"], crowd]}
    annotations = export(tmp_path, {"a/all.json": json.dumps(content)}) / "a/all.json"
    images = load_coco(annotations, tmp_path / "images")
    assert images[1].crowd.tolist() == images[1].difficult.tolist() == [True]
    results = [{"vélo": hf.Detections([(1, 2, 4, 8)], [0.5])}, {"vélo": hf.Detections()}]
    write_coco_results(tmp_path / "out.json", results, images, annotations)
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"image_id": "7", "category_id": 3, "bbox": [1, 2, 3, 6], "score": 0.5}
    ]


@pytest.mark.parametrize("kind", EXPORTS)
def test_mangled_annotations_load_or_are_refused(tmp_path, kind):
    rng, refusals = np.random.default_rng(0), []
    name, text = next(iter(EXPORTS[kind].items()))
    export(tmp_path, EXPORTS[kind])
    for _ in range(60):
        at = rng.integers(len(text))
        patch = rng.choice(["", "-", "nan", "1e999", "[]", "\0", "null", '"', "<", " "])
        write(tmp_path / name, text[:at] + patch + text[at + rng.integers(4) :])
        try:
            assert all(np.isfinite(image.boxes).all() for image in load_folder(tmp_path))
        except (ValueError, FileNotFoundError) as error:
            refusals.append(str(error))
    assert len(refusals) > 10
    assert [message for message in refusals if str(tmp_path) not in message] == []
