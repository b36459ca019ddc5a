import numpy as np
import pytest
from PIL import Image

from plural_jax import InputError
from plural_jax.data import masks
from plural_jax.data.cache import DecodedCache
from plural_jax.data.masked_photos import MaskMix


def shares(kind, h, w, count=300):
    rng = np.random.default_rng(0)
    return np.array([masks.generate(kind, rng, h, w).mean() for _ in range(count)])


def test_the_centre_hole_is_half_of_each_side():
    wanted = np.zeros((256, 128), bool)
    wanted[64:192, 32:96] = True
    found = masks.generate("centre", np.random.default_rng(0), 256, 128)
    np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("kind", masks.KINDS)
def test_holes_are_neither_empty_nor_full_and_cover_as_much_at_any_size(kind):
    usual = shares(kind, 256, 256).mean()
    for side in (64, 128, 512):
        assert shares(kind, side, side).mean() == pytest.approx(usual, rel=0.15)
    oblong = shares(kind, 64, 160)
    assert oblong.min() > 0 and oblong.max() < 1


def test_kinds_and_files_are_mixed_by_weight(tmp_path):
    drawn = np.zeros((32, 32), np.uint8)
    drawn[:4, :8] = 255
    Image.fromarray(drawn).save(tmp_path / "mask.png")
    weights = {"centre": 3, "strokes": 0, "files": 1}
    mix = MaskMix(weights, [str(tmp_path / "mask.png")], (64, 96), DecodedCache(1))
    rng = np.random.default_rng(0)
    holes = np.stack([mix.draw(rng) for _ in range(1000)])
    areas = holes.mean((1, 2))
    assert set(areas) == {1 / 4, 1 / 32}
    assert np.mean(areas == 1 / 4) == pytest.approx(0.75, abs=0.04)
    assert holes[:, ::63, ::95].any(0).all(), "a file is flipped into every corner"


def test_weights_that_draw_nothing_are_refused():
    with pytest.raises(InputError, match=r"data\.masks"):
        MaskMix({"centre": 0, "files": 1}, [], (64, 64), DecodedCache(0))
