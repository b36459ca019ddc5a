import numpy as np
import skimage.data
from PIL import Image

from plural_jax.data import derived

PHOTO = skimage.data.astronaut()[100:140, 180:220]


def test_grey_is_the_luma():
    expected = np.array(Image.fromarray(PHOTO).convert("L").convert("RGB"), int)
    assert np.abs(derived.grey(PHOTO) - expected).max() <= 1


def test_edges_are_one_black_line_on_white():
    halves = np.zeros((32, 32, 3), np.uint8)
    halves[:, 16:] = 200
    drawn = derived.edges(halves)
    assert set(drawn.flat) == {0, 255}
    assert list(np.flatnonzero((drawn == 0).any((0, 2)))) in ([15], [16])


def test_oil_is_the_mean_colour_of_the_commonest_tone_nearby():
    tones, painted = derived.grey(PHOTO)[..., 0].astype(int) * 6 // 256, derived.oil(PHOTO)
    for y, x in np.random.default_rng(0).integers(2, 38, (50, 2)):
        near = np.s_[y - 2 : y + 3, x - 2 : x + 3]
        commonest = tones[near] == np.bincount(tones[near].ravel()).argmax()
        np.testing.assert_allclose(painted[y, x], PHOTO[near][commonest].mean(0), atol=0.501)
