import numpy as np
import pytest
from PIL import Image, ImageCms

import plural_jax
from plural_jax import cli
from plural_jax.data import photos
from tests import tiny_completer
from tests.tiny_completer import HOLE, PHOTO


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return tiny_completer.write(tmp_path_factory.mktemp("model"))


@pytest.fixture
def run(model_path, tmp_path, monkeypatch):
    """Runs a command in a folder that holds photo.png and mask.png."""
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "photo.png", PHOTO)
    put(tmp_path / "mask.png", HOLE)
    return lambda line: cli.main([*line.split(), "--model", str(model_path), "--samples", "2"])


def put(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def changed(path):
    return (np.array(Image.open(path)) != PHOTO).any(axis=2)


def test_the_command_writes_what_python_returns(run, model_path, tmp_path):
    assert run("complete photo.png mask.png --out out --seed 4 --temperature 0.5") == 0
    assert names(tmp_path / "out") == ["photo_00.png", "photo_01.png", "photo_sheet.png"]
    expected = plural_jax.load(model_path).complete(PHOTO, HOLE, 2, seed=4, temperature=0.5)
    for index, image in enumerate(expected):
        np.testing.assert_array_equal(Image.open(f"out/photo_{index:02d}.png"), image)


def test_depth_alpha_and_profile_reach_the_file(run, tmp_path):
    deep = np.random.default_rng(0).integers(0, 65536, (*HOLE.shape, 4), np.uint16)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    (tmp_path / "deep.png").write_bytes(photos.encode_png(deep, profile))
    assert run("complete deep.png mask.png --out out") == 0
    result = photos.read_photo("out/deep_00.png")
    assert result.icc_profile == profile
    np.testing.assert_array_equal(result.pixels[~HOLE], deep[~HOLE], strict=True)
    np.testing.assert_array_equal(result.pixels[..., 3], deep[..., 3])
    assert (result.pixels[HOLE][:, :3] % 257).any()


def test_boxes_and_margins_need_no_mask(run):
    assert run("complete photo.png --box 45,30,45,40 --out box") == 0
    assert run("complete photo.png mask.png --out mask") == 0
    np.testing.assert_array_equal(Image.open("box/photo_00.png"), Image.open("mask/photo_00.png"))
    assert run("complete photo.png --extend 10,0,30,5 --out wide") == 0
    wide = np.array(Image.open("wide/photo_00.png"))
    np.testing.assert_array_equal(wide[:-5, 10:-30], PHOTO)
    assert wide[:, -30:].std() > 10


def test_masks_are_matched_by_name_and_a_bad_file_stops_nothing(run, tmp_path, capsys):
    for name in ("a", "b", "d", "lonely"):
        put(tmp_path / f"photos/{name}.png", PHOTO)
    (tmp_path / "photos/c.jpg").write_text("not a photo")
    other = np.roll(HOLE, 25, axis=0)
    for name, hole in {"0": other, "A": HOLE, "b_mask": other, "c": HOLE, "d": HOLE}.items():
        put(tmp_path / f"masks/{name}.bmp", hole)
    assert run("complete photos masks --out out --keep 1") == 1
    for name, hole in {"a": HOLE, "b": other, "d": HOLE}.items():
        assert (changed(f"out/{name}_00.png") == hole).mean() > 0.99
    errors = capsys.readouterr().err
    for expected in ("c.jpg is not a", "lonely.png has no mask", "2 of 5 photos failed", "5/5"):
        assert expected in errors


def test_photos_of_one_stem_stay_apart_and_their_mask_is_not_a_photo(run, tmp_path):
    put(tmp_path / "photo.jpg", PHOTO)
    assert run("complete . mask.png --out out --keep 1") == 0
    assert names(tmp_path / "out")[::2] == ["photo.jpg_00.png", "photo.png_00.png"]


def test_masks_may_share_the_photos_folder(run, tmp_path):
    (tmp_path / "mask.png").rename(tmp_path / "photo_mask.png")
    assert run("complete . . --out out --keep 1") == 0
    assert names(tmp_path / "out") == ["photo_00.png", "photo_sheet.png"]


@pytest.mark.parametrize(
    "line",
    [
        "complete photo.png photo_01.png --out .",
        "complete photo.png photo_01.png --out link",
        "complete . mask.png --out .",
        "attention photo.png photo_01.png --out link/photo_01.png",
    ],
)
def test_no_input_is_overwritten(run, tmp_path, capsys, line):
    put(tmp_path / "photo_01.png", HOLE)
    (tmp_path / "link").symlink_to(tmp_path)
    assert run(line) == 1
    assert "would overwrite an input" in capsys.readouterr().err
    np.testing.assert_array_equal(Image.open("photo_01.png"), HOLE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("complete photo.png --out out", "no hole is marked"),
        ("complete nothing.png mask.png --out out", "nothing.png does not exist"),
        ("complete mask.png photo.png --out out", "photo.png looks like a photo"),
        ("complete photo.png mask.png --out mask.png", "must be a folder"),
        ("complete photo.png mask.png --out out --keep 0", "keep must be"),
        ("walk photo.png mask.png --out out", "a .gif file"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, tmp_path, capsys, line, message):
    assert run(line) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert names(tmp_path) == ["mask.png", "photo.png"]


def test_attention_and_walk_write_their_pictures(run):
    assert run("attention photo.png mask.png --at 60,50 --out map.png") == 0
    assert Image.open("map.png").size == (180, 90)
    assert run("walk photo.png mask.png --steps 3 --out walk.gif") == 0
    assert Image.open("walk.gif").n_frames == 6
