import io

import jax
import numpy as np
import pytest
from PIL import Image

from plural_jax import InputError
from plural_jax.inference import completer
from tests.tiny_completer import HOLE, PHOTO


def gap(first, second):
    return np.abs(first[HOLE].astype(float) - second[HOLE]).mean()


def test_at_the_models_size_the_result_is_the_samplers_own(model):
    photo, hole = PHOTO[:64, :64], HOLE[:64, :64]
    result = model.complete(photo, hole, samples=3, blend=False)
    images, scores = model.sampler.draw(photo / 127.5 - 1, hole, result.noise[:, 0])
    np.testing.assert_allclose(list(result), (images + 1) * 127.5, atol=0.501)
    np.testing.assert_allclose(result.scores, scores, atol=1e-5)


def test_the_best_are_kept_whatever_the_batch(model, monkeypatch):
    everything = model.complete(PHOTO, HOLE, samples=7, keep=99)
    assert len(everything) == 7
    assert (np.diff(everything.scores) < 0).all()
    monkeypatch.setattr(completer, "_BATCH", 3)
    best = model.complete(PHOTO, HOLE, samples=7, keep=2)
    np.testing.assert_array_equal(list(best), everything[:2])
    first_drawn = model.complete(PHOTO, HOLE, samples=1)[0]
    np.testing.assert_array_equal(first_drawn, everything[everything.drawn.argmin()])


def test_seed_and_temperature(model):
    def run(**options):
        return list(model.complete(PHOTO, HOLE, samples=2, **options))

    np.testing.assert_array_equal(run(seed=3), run(seed=3))
    assert gap(*run()) > 1
    assert gap(run(seed=3)[0], run(seed=4)[0]) > 1
    np.testing.assert_array_equal(run(temperature=0), run(temperature=0, seed=9)[::-1])


def test_paths_pil_images_and_arrays_agree(model, tmp_path):
    paths = tmp_path / "photo.png", tmp_path / "mask.png"
    for pixels, path in zip((PHOTO, HOLE), paths, strict=True):
        Image.fromarray(pixels).save(path)
    expected = model.complete(PHOTO, HOLE, samples=1)[0]
    for sources in (paths, map(str, paths), map(Image.open, paths)):
        result = model.complete(*sources, samples=1)
        np.testing.assert_array_equal(result[0], expected)
        assert [path.name for path in result.save(tmp_path)] == ["photo_00.png", "photo_sheet.png"]
    assert Image.open(io.BytesIO(result._repr_png_())).size == result.sheet().shape[1::-1]


def test_save_never_overwrites_an_input(model, tmp_path):
    Image.fromarray(HOLE).save(mask := tmp_path / "a_01.png")
    with pytest.raises(InputError, match="overwrite an input"):
        model.complete(PHOTO, mask, samples=2).save(tmp_path, "a")
    assert list(tmp_path.iterdir()) == [mask]


def test_an_erased_photo_is_its_own_mask_and_comes_back_opaque(model):
    erased = np.dstack([PHOTO, np.uint8(255) * ~HOLE])
    result = model.complete(erased, erased, samples=1)[0]
    np.testing.assert_array_equal(result[..., :3], model.complete(PHOTO, HOLE, samples=1)[0])
    assert (result[..., 3] == 255).all()


def test_a_new_size_compiles_nothing(model, caplog):
    model.complete(PHOTO, HOLE, samples=1)
    with jax.log_compiles():
        model.complete(np.zeros((211, 97), np.uint8), box=(5, 9, 70, 30), samples=3)
    assert "Compiling" not in caplog.text


def test_far_apart_holes_do_not_see_each_others_surroundings(model):
    photo = np.tile(PHOTO, (1, 5, 1))
    changed = photo.copy()
    changed[:, 320:] //= 2
    options = {"box": [(30, 30, 20, 20), (560, 40, 25, 20)], "samples": 2}
    first, second = (model.complete(image, **options)[0] for image in (photo, changed))
    np.testing.assert_array_equal(first[:, :320], second[:, :320])
    assert (first[40:60, 560:585] != second[40:60, 560:585]).any()


def test_more_like_runs_from_the_same_picture_to_unrelated_ones(model):
    start = model.complete(PHOTO, HOLE, samples=3, blend=False)
    gaps = [
        np.mean([gap(start[1], near) for near in model.more_like(start, 1, variety, samples=6)])
        for variety in (0, 0.2, 0.6, 1)
    ]
    assert gaps[0] == 0
    assert gaps == sorted(set(gaps))
    unrelated = model.more_like(start, 1, 1, samples=3)
    assert min(gap(old, new) for old in start for new in unrelated) > 0
    assert model.more_like(start, 1, 0.6, samples=60, keep=60).noise.std() == pytest.approx(1, 0.3)


def test_more_like_with_no_variety_repeats_the_texture_too(model):
    start = model.complete(PHOTO, HOLE, samples=2)
    np.testing.assert_array_equal(model.more_like(start, 1, 0, samples=1, seed=5)[0], start[1])


@pytest.mark.parametrize("blend", [False, True])
def test_a_walk_follows_an_arc_through_each_completion(model, blend):
    stops = model.complete(PHOTO, HOLE, samples=2, blend=blend)
    walk = model.walk(stops, steps=6)
    frames = list(walk.frames)
    np.testing.assert_array_equal(frames[::6], list(stops))
    np.testing.assert_allclose(walk.frames.noise[3], stops.noise.sum(0) / 2**0.5, atol=1e-6)
    assert max(map(gap, frames, frames[1:] + frames[:1])) < gap(*stops)
    assert Image.open(io.BytesIO(walk.gif())).n_frames == 12


def test_attention_is_the_samplers_at_the_same_place(model):
    photo, hole = (a[:64, :64].repeat(2, 0).repeat(2, 1) for a in (PHOTO, HOLE))
    result = model.complete(photo, hole, samples=1)
    attention = model.attention(result, at=(100, 70))
    small = (PHOTO[:64, :64] / 127.5 - 1, HOLE[:64, :64])
    expected = model.sampler.attention(*small, result.noise[0, 0], y=35, x=50)
    np.testing.assert_allclose(attention.weights, expected, atol=1e-5)
    assert attention.picture.shape == (128, 256, 3)
    with pytest.raises(InputError, match="not in the hole"):
        model.attention(result, at=(70, 100))


@pytest.mark.parametrize(
    "options",
    [
        {"samples": 0},
        {"keep": 1.5},
        {"seed": -1},
        {"temperature": float("nan")},
        {"dilate": -1},
        {"extend": (1, 2)},
        {"box": (1, 2, 3)},
        {"box": (1, 2, 0, 4)},
        {"box": (500, 2, 3, 4)},
    ],
    ids=str,
)
def test_a_bad_option_is_named(model, options):
    with pytest.raises(InputError, match=next(iter(options))):
        model.complete(PHOTO, HOLE, **options)
