import cv2
import numpy as np
import pytest
import skimage.data

from plural_jax.inference import patch_match
from plural_jax.inference.crops import resize
from plural_jax.inference.seams import remove_seam
from plural_jax.inference.sharpness import finest_detail
from plural_jax.inference.texture import Texturer

GRAVEL = np.float32(skimage.data.gravel()[:400, :404, None].repeat(3, axis=2) / 255)
HOLE = np.zeros(GRAVEL.shape[:2], bool)
HOLE[101:290, 110:301] = True


def blur(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def paint(truth, fill, sharp_to=np.inf, seed=0):
    return Texturer(truth * ~HOLE[..., None], HOLE).paint(fill, sharp_to, seed)


def steepness(image):
    return np.hypot(*np.gradient(image[..., 0]))[HOLE].mean()


def edge_step(image):
    return np.abs(image[101, 110:301] - image[100, 110:301]).mean()


def test_the_search_finds_a_planted_copy():
    rng = np.random.default_rng(0)
    features = cv2.blur(rng.integers(0, 256, (24, 64, 8), np.uint8), (3, 3))
    features[:16, :16] = features[3:19, 41:57]
    is_source = np.zeros((24, 64), bool)
    is_source[:17, 16:57] = True
    wanted, offsets = np.ones((5, 5), bool), np.tile([0, 20], (5, 5, 1))
    for sweep in range(6):
        patch_match.search(features, is_source, wanted, offsets, 2, 16, 6, sweep % 2 == 1, sweep)
    assert (offsets == [3, 41]).all()


def test_a_blurred_and_reduced_fill_comes_out_as_sharp_as_the_truth():
    fill = resize(blur(GRAVEL, 12), (64, 64))
    first, again, other = (paint(GRAVEL, fill, seed=seed) for seed in (0, 0, 1))
    assert 0.7 < steepness(first) / steepness(GRAVEL) < 1.3
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other)[HOLE].mean() > 8 / 255


@pytest.mark.parametrize("bulge", [-45, 45])
def test_the_fill_decides_where_one_texture_meets_another(bulge):
    rows, columns = np.indices(HOLE.shape)
    border = 195 + bulge * np.clip(2 - np.abs(columns - 205) / 45, 0, 1)
    truth = GRAVEL * np.float32(np.where((rows > border)[..., None], [1, 0.5, 0.2], [0.2, 0.5, 1]))
    result = blur(paint(truth, blur(truth, 8)), 3)
    is_red = result[..., 0] > result[..., 2]
    assert is_red[195 + bulge // 2, 180:230].mean() == pytest.approx(float(bulge < 0), abs=0.1)


def test_a_colour_cast_leaves_no_seam_on_a_smooth_sky():
    sky = np.float32(np.linspace([0.2, 0.4, 0.7], [0.6, 0.7, 0.9], 400))[:, None].repeat(404, 1)
    cast = sky + np.float32(0.1) * HOLE[..., None]
    assert edge_step(paint(sky, cast)) < 1 / 255
    remove_seam(cast, HOLE)
    np.testing.assert_allclose(cast, sky, atol=1 / 255)


def test_what_the_network_drew_sharply_is_kept():
    face = GRAVEL.copy()
    face[HOLE] = skimage.data.astronaut()[20:209, 130:321].reshape(-1, 3) / 255
    np.testing.assert_array_equal(paint(GRAVEL, face, sharp_to=1), face)
    result = paint(GRAVEL, resize(face, (100, 101)), sharp_to=4)
    middle = np.s_[140:250, 150:260]
    detail = [(blur(image, 3) - blur(image, 12))[middle].ravel() for image in (result, face)]
    assert np.corrcoef(detail)[0, 1] > 0.95


def test_detail_is_told_from_blur_and_from_a_checkerboard():
    def measure(fill):
        return finest_detail(np.where(HOLE[..., None], fill, GRAVEL), HOLE)

    board = np.float32(np.indices(HOLE.shape).sum(axis=0)[..., None] % 2 * 0.1)
    assert measure(GRAVEL) == 1
    assert 1 < measure(blur(GRAVEL, 1.5)) < 8
    assert measure(blur(GRAVEL, 12)) == measure(blur(GRAVEL, 12) + board) == np.inf
