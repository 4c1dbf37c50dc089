"""Runs the code samples of the manual, and the examples, on generated data."""

import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from movies import make_clip, write_video
from PIL import Image
from scenes import make_scene, make_scenes

import hscfeat as hf
from hscfeat.actions import classifier
from hscfeat.datasets import box_iou

ROOT = Path(__file__).parents[1]
SAMPLE = re.compile(r"^( *)\.\. code-block:: python\n\n((?:\1   .*\n|\n)+)", re.MULTILINE)
PAGES = [
    p
    for p in [ROOT / "README.rst", *sorted(ROOT.glob("docs/*.rst"))]
    if SAMPLE.search(p.read_text())
]

pytestmark = pytest.mark.slow


def save_image(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_voc(scenes, images, annotations):
    annotations.mkdir(parents=True, exist_ok=True)
    for scene in scenes:
        save_image(images / f"{scene.name}.png", scene.read())
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
            f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
            for label, (x0, y0, x1, y1) in zip(scene.labels, scene.boxes, strict=True)
        )
        (annotations / f"{scene.name}.xml").write_text(f"<annotation>{objects}</annotation>")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(classifier, "PATTERN_FRAMES", 24)
    write_voc(make_scenes(6, 0), Path("photos"), Path("photos"))
    save_image(Path("photo.jpg"), photo)
    for actor in range(3):
        for action in ("walk", "rise"):
            path = Path(f"clips/{action}/{'abc'[actor]}_{action}.avi")
            write_video(path, make_clip(action, actor, 16).video)
    write_video(Path("new.mp4"), make_clip("rise", 5, 16).video)
    yield
    pyplot.close("all")


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(command):
        name, *arguments = command.split()
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_samples_run(page):
    names = {}
    for _, sample in SAMPLE.findall(page.read_text()):
        exec(compile(textwrap.dedent(sample), page.name, "exec"), names)
    assert names["hf"] is hf


def test_the_demo_finds_both_faces_and_little_else(run):
    printed = run("demo.py")
    faces = {"astronaut": (175, 70, 275, 175), "grace_hopper": (160, 120, 370, 340)}
    for name, face in faces.items():
        boxes = re.findall(rf"{name}: face at \[(.*?)\]", printed)
        assert 1 <= len(boxes) <= 2
        assert box_iou(np.array([boxes[0].split(",")], float), np.array([face])) > 0.5
    assert re.findall("bundled models: (.*)", printed) == ["cat", "motorbike", "person"]
    assert Path("demo.png").is_file()


def test_train_then_detect(run):
    assert "Trained on 6 boxes" in run("train_detector.py photos ring")
    assert sorted(path.name for path in Path("detectors").iterdir()) == ["ring.npz", "ring.png"]
    assert "1 found" in run("detect.py photos/scene0.png --model detectors/ring.npz")


def test_cluster():
    command = [sys.executable, ROOT / "examples/cluster.py", "photos"]
    printed, images = subprocess.check_output(command, text=True), hf.datasets.load_folder("photos")
    local = hf.train_detector(images, "ring")
    assert f"ring: {sum(len(local.detect(image)) for image in images)} found" in printed


def test_voc(run, rng):
    empty = [make_scene(rng, ["cross"], name=f"empty{i}") for i in range(3)]
    scenes = make_scenes(10, 0) + empty
    write_voc(scenes, Path("voc/JPEGImages"), Path("voc/Annotations"))
    Path("voc/ImageSets/Main").mkdir(parents=True)
    for split, chosen in (("trainval", scenes[3:]), ("train", empty), ("test", scenes[:3])):
        Path(f"voc/ImageSets/Main/{split}.txt").write_text("\n".join(s.name for s in chosen))
    assert numbers(r"area AP ([\d.]+)", run("voc.py voc ring --features hog --parts 2"))[0] > 80
    run("learn_dictionary.py voc dictionary.npz")
    assert hf.load("dictionary.npz").dictionary.shape == (100, 25)


def test_inria(run, rng):
    for n in range(8):
        crop = rng.integers(100, 140, (160, 96), np.uint8)
        crop[31:129, 30:66] //= 4
        save_image(Path(f"inria/96X160H96/Train/pos/crop{n}a.png"), crop)
    for n, split in enumerate(["Train", "Train", "Test"]):
        save_image(Path(f"inria/{split}/neg/{n}.png"), make_scene(rng).read())
    save_image(Path("inria/Test/pos/a.png"), crop)
    Path("inria/Test/annotations").mkdir()
    Path("inria/Test/annotations/a.txt").write_text("Bounding box : (30, 31) - (65, 128)")
    printed = run("inria.py inria --models hog hsc3 --output out")
    assert numbers(r"11-point AP ([\d.]+)", printed) == [100, 100]


def test_two_blocks(run):
    hog, vnmf = numbers(r"blocks: ([\d.]+)", run("two_blocks.py"))
    assert hog == 0
    assert vnmf >= 1


def test_train_actions(run):
    assert "new.mp4: rise" in run("train_actions.py clips --actor-pattern (.+?)_ --predict new.mp4")
    assert len(list(Path("actions").glob("*.png"))) == 3


def test_weizmann(run):
    table = numbers(r"\d\.\d\d", run("weizmann.py clips --sources video --sizes 4"))
    assert len(table) == 12
    assert min(table[1::3]) == 1  # flow tells walking from rising


def test_ucf_sports(run):
    for path in Path("clips").glob("*/*.avi"):
        (folder := Path("ucf") / path.parent.name / path.stem).mkdir(parents=True)
        shutil.copy(path, folder)
    assert numbers(r"flow ([\d.]+)", run("ucf_sports.py ucf")) == [1, 1]
