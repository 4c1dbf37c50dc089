import numpy as np
import pytest
from PIL import Image

import hscfeat as hf
from hscfeat.datasets import images, read_image

BOTH = hf.Stacked([hf.HOG(), hf.HSC()])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64, ">u2"])
@pytest.mark.parametrize("channels", [0, slice(3)])
def test_memory_layout_and_depth_do_not_matter(tier, photo, tmp_path, dtype, channels):
    clean = photo[:50, :70, channels].copy()
    scale = 1 / 255 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max // 255
    pixels = (clean.astype(float) * scale).astype(dtype)
    np.save(tmp_path / "pixels.npy", pixels)
    for view in (
        np.asfortranarray(pixels),
        pixels[::-1].copy()[::-1],
        pixels.repeat(2, axis=1)[:, ::2],
        np.load(tmp_path / "pixels.npy", mmap_mode="r"),
    ):
        np.testing.assert_allclose(BOTH(view), BOTH(clean), atol=1e-4)
        np.testing.assert_array_equal(view, pixels)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "png"), ("LA", "png"), ("RGB", "bmp"), ("RGBA", "png"), ("P", "gif"), ("CMYK", "tif")],
)
def test_every_file_mode_gives_the_same_features(photo, tmp_path, mode, suffix):
    grey = photo[..., 1]
    picture = Image.fromarray(grey).convert("RGB" if mode == "CMYK" else mode).convert(mode)
    if "A" in mode:
        picture.putalpha(Image.fromarray(photo[::-1, :, 0]))
    picture.save(tmp_path / f"picture.{suffix}")
    np.testing.assert_array_equal(BOTH(tmp_path / f"picture.{suffix}"), BOTH(grey))
    np.testing.assert_array_equal(BOTH(picture), BOTH(grey[..., None]))


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bit_files_keep_their_depth(rng, tmp_path, suffix):
    pixels = rng.integers(0, 2**16, (20, 30), np.uint16)
    Image.fromarray(pixels).save(tmp_path / f"deep.{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"deep.{suffix}"), pixels)


def test_12_bit_data_and_masks_give_sound_features(photo):
    grey = photo[..., 1]
    difference = BOTH(grey.astype(np.uint16) * 16) - BOTH(grey)
    assert np.abs(difference).mean() < 1e-3
    np.testing.assert_array_equal(BOTH(grey > 99), BOTH((grey > 99).astype(np.uint8) * 255))


def test_a_rotated_photograph_is_read_upright(photo, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(tmp_path / "phone.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "phone.png"), photo)
    with pytest.raises(ValueError, match=r"phone\.png is 200x160 when upright.*160x200"):
        hf.AnnotatedImage(tmp_path / "phone.png", size=(160, 200)).read()


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.full((9, 9), 200.0), "image / 255"),
        (np.full((9, 9), -1.0), "0..1"),
        (np.ones((9, 9), np.int64), "convert them to uint8"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9), np.inf), "infinity"),
        (np.zeros((3, 20, 20)), "channels come first"),
        (np.zeros((0, 9)), "not be empty"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "80 megapixels"),
    ],
)
def test_refusals(pixels, message):
    with pytest.raises(ValueError, match=message):
        hf.HOG()(pixels)


def test_bad_files_are_named(photo, tmp_path, monkeypatch):
    path = tmp_path / "photo.jpg"
    with pytest.raises(FileNotFoundError, match=r"photo\.jpg"):
        read_image(path)
    Image.fromarray(photo).save(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match=r"photo\.jpg.*truncated"):
        read_image(path)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match=r"photo\.jpg.*above the limit"):  # before decoding
        read_image(path)
