import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from plural_jax import InputError
from plural_jax.data import photos

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
DEEP = np.random.default_rng(1).integers(0, 65536, (12, 20, 4), np.uint16)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(format, orientation):
    data = saved(Image.fromarray(RGB), format, exif=exif(orientation))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert expected.size == ((12, 20) if orientation > 4 else (20, 12))
    np.testing.assert_array_equal(photos.read_photo(data).pixels, expected)
    np.testing.assert_array_equal(photos.read_photo(Image.open(io.BytesIO(data))).pixels, expected)


@pytest.mark.parametrize(
    ("pixels", "options", "expected"),
    [
        (DEEP[..., :3], {}, DEEP[..., :3]),
        (DEEP, {"extrasamples": ["unassalpha"], "compression": "lzw"}, DEEP),
        (DEEP[..., :3].transpose(2, 0, 1), {"planarconfig": "separate"}, DEEP[..., :3]),
        (DEEP[..., :3], {"extratags": [(274, "H", 1, 6)]}, np.rot90(DEEP[..., :3], -1)),
        (DEEP[..., 0], {"photometric": "minisblack", "byteorder": ">"}, DEEP[..., 0]),
        (DEEP[..., 0], {"photometric": "miniswhite"}, 65535 - DEEP[..., 0]),
    ],
)
def test_16_bit_tiffs_keep_every_bit(pixels, options, expected):
    photo = photos.read_photo(tiff(pixels, **{"photometric": "rgb"} | options))
    np.testing.assert_array_equal(photo.pixels, expected, strict=True)


def test_16_bit_pngs_agree_with_opencv_both_ways():
    bgra = DEEP[..., [2, 1, 0, 3]]
    theirs = cv2.imencode(".png", bgra)[1].tobytes()
    np.testing.assert_array_equal(photos.read_photo(theirs).pixels, DEEP, strict=True)
    ours = np.frombuffer(photos.encode_png(DEEP, SRGB), np.uint8)
    np.testing.assert_array_equal(cv2.imdecode(ours, cv2.IMREAD_UNCHANGED), bgra, strict=True)


@pytest.mark.parametrize(
    ("mode", "becomes"), [("1", "L"), ("L", "L"), ("LA", "LA"), ("P", "RGB"), ("RGBA", "RGBA")]
)
def test_channels_survive_reading_and_writing(mode, becomes):
    image = Image.fromarray(np.dstack([RGB, RGB[::-1, :, 0]]) if "A" in mode else RGB).convert(mode)
    written = Image.open(
        io.BytesIO(photos.encode_png(photos.read_photo(saved(image, "PNG")).pixels))
    )
    assert written.mode == becomes
    np.testing.assert_array_equal(written, image.convert(becomes))


def test_a_palettes_transparency_becomes_alpha():
    image = Image.fromarray(RGB).quantize(4)
    alpha = photos.read_photo(saved(image, "PNG", transparency=2)).pixels[..., 3]
    np.testing.assert_array_equal(alpha == 0, np.array(image) == 2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_the_profile_is_kept(format):
    photo = photos.read_photo(saved(Image.fromarray(RGB), format, icc_profile=SRGB))
    written = Image.open(io.BytesIO(photos.encode_png(photo.pixels, photo.icc_profile)))
    assert written.info["icc_profile"] == SRGB


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
@pytest.mark.parametrize("profile", [None, SRGB])
def test_cmyk_becomes_rgb_and_drops_a_profile_that_no_longer_applies(format, profile):
    red = Image.new("CMYK", (16, 16), (0, 255, 255, 0))
    photo = photos.read_photo(saved(red, format, icc_profile=profile))
    assert photo.icc_profile is None
    np.testing.assert_allclose(photo.pixels[8, 8], [255, 0, 0], atol=2)


def test_read_rgb_puts_white_behind_and_scales_depth():
    grey_alpha = np.array([[[0, 65535], [0, 0], [128 * 257, 65535]]], np.uint16)
    assert photos.read_rgb(grey_alpha).tolist() == [[[0] * 3, [255] * 3, [128] * 3]]


def test_read_rgb_reduces_a_jpeg_no_further_than_asked():
    data = saved(Image.new("RGB", (800, 400)), "JPEG")
    assert photos.read_rgb(data, min_side=90).shape == (100, 200, 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_photo_is_refused_from_its_header(side):
    data = bytearray(photos.encode_png(RGB))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit is 120 million pixels"):
        photos.read_photo(bytes(data))


@pytest.mark.parametrize(
    "data",
    [
        None,
        b"",
        b"not an image",
        saved(Image.fromarray(RGB), "PNG")[:-200],
        saved(Image.fromarray(RGB), "JPEG")[:-60],
        photos.encode_png(DEEP)[:-200],
    ],
    ids=["missing", "empty", "text", "cut png", "cut jpeg", "cut 16-bit png"],
)
def test_a_bad_file_is_named(tmp_path, data):
    path = tmp_path / "holiday [1] é.png"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=r"holiday \[1\] é.png"):
        photos.read_photo(path)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (RGB.transpose(2, 0, 1), "height, width"),
        (RGB[None], "height, width"),
        (RGB / 127.5 - 1, "from 0 to 1"),
        (np.full((4, 4), np.nan), "from 0 to 1"),
        (RGB.astype(int) * 2, "from 0 to 255"),
    ],
)
def test_an_array_that_is_no_image_is_explained(array, message):
    with pytest.raises(InputError, match=message):
        photos.read_photo(array)


def test_find_images_skips_hidden_and_other_files(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.JPG", "a.png", "._a.png", "Thumbs.db", "sub/c.webp"):
        (tmp_path / name).touch()
    assert [path.name for path in photos.find_images(tmp_path)] == ["a.png", "b.JPG", "c.webp"]
    assert len(photos.find_images(tmp_path, recursive=False)) == 2


def test_every_png_variant_agrees_with_opencv(shared):
    paths = photos.find_images(shared / "data/formats/pngsuite")
    assert len(paths) > 100
    for path in paths:
        expected = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        colours, _ = photos.split_alpha(photos.read_photo(path).pixels)
        found = np.broadcast_to(colours, expected.shape)
        np.testing.assert_array_equal(found, expected, path.name, strict=True)
