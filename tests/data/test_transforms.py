import numpy as np
import pytest

from plural_jax.data.transforms import Augmentation


def ramp(h, w):
    """Red is the row and green the column."""
    return np.stack([*np.mgrid[:h, :w], np.full((h, w), 255)], -1).astype(np.uint8)


def views(view, image, count=200):
    rng = np.random.default_rng(0)
    return np.stack([view(image, rng) for _ in range(count)]).astype(int)


def test_the_plain_view_is_the_centre_or_the_whole_stretched():
    image = ramp(64, 128)
    np.testing.assert_array_equal(Augmentation(64, 64)(image, None), image[:, 32:96])
    stretched = Augmentation(64, 64, stretch=True)(image, None)
    np.testing.assert_allclose(stretched[0, :, 1], np.arange(0.5, 128, 2), atol=0.5)


def test_crops_of_the_frames_own_size_copy_pixels():
    image = ramp(128, 128)
    for crop in views(Augmentation(64, 64, min_scale=0.5, max_scale=0.5), image, 20):
        y, x, _ = crop[0, 0]
        np.testing.assert_array_equal(crop, image[y : y + 64, x : x + 64])


def test_crops_span_the_scales_keep_their_shape_and_flip_half_the_time():
    crops = views(Augmentation(64, 128, min_scale=0.25, flip=True), ramp(250, 256))
    heights, widths = np.ptp(crops[..., 0], (1, 2)), np.ptp(crops[..., 1], (1, 2))
    assert 62 <= widths.min() < 70 and widths.max() > 245
    np.testing.assert_allclose(heights, widths / 2, atol=2.5)
    assert np.mean(crops[:, 0, 0, 1] > crops[:, 0, -1, 1]) == pytest.approx(0.5, abs=0.1)


def test_rotation_stays_within_its_limit_and_leaves_no_black():
    turned = views(Augmentation(200, 200, max_rotation=3), ramp(200, 200))
    degrees = np.degrees(np.arcsin((turned[:, 100, 180, 0] - turned[:, 100, 20, 0]) / 160))
    assert 2.5 < degrees.max() < 3.4 and -3.4 < degrees.min() < -2.5
    assert turned[..., 2].min() == 255


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (300, 150))[..., None].repeat(3, 2)
    assert np.abs(Augmentation(64, 64)(stripes, None) - 127.5).max() < 32
