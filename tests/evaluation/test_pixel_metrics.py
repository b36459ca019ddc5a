import numpy as np
import pytest
from scipy import signal
from skimage.metrics import peak_signal_noise_ratio

from plural_jax.evaluation import pixel_metrics
from tests.evaluation import seeded


def test_l1_and_psnr():
    a, b = seeded.images()
    assert pixel_metrics.l1(a, b) == pytest.approx(np.abs(a.astype(int) - b).mean())
    assert pixel_metrics.psnr(a, b) == pytest.approx(peak_signal_noise_ratio(a, b))
    assert pixel_metrics.psnr(a, a) == 100


def test_tv_takes_forward_differences_and_wraps():
    image = np.zeros((4, 5, 3), np.uint8)
    image[0, 0] = 200
    # The pixel itself differs both ways; the last of its row and of its column, one way each.
    assert pixel_metrics.tv(image) == pytest.approx(200 * (np.sqrt(2) + 2) / 20)


def test_ssim_follows_wang_et_al():
    a, b = seeded.images()
    window = np.outer(*[signal.windows.gaussian(11, 1.5)] * 2)[..., None]

    def blur(x):
        return signal.convolve(x, window / window.sum(), "valid")

    x, y = a.astype(float), b.astype(float)
    c1, c2 = 2.55**2, 7.65**2
    product, squares = blur(x) * blur(y), blur(x) ** 2 + blur(y) ** 2
    structure = (2 * (blur(x * y) - product) + c2) / (blur(x * x + y * y) - squares + c2)
    expected = ((2 * product + c1) / (squares + c1) * structure).mean()
    assert pixel_metrics.ssim(a, b) == pytest.approx(expected)


def test_the_hole_gradient_ignores_the_seam():
    rows, columns, _ = np.indices((16, 16, 3))
    hole = np.zeros((16, 16), bool)
    hole[4:, 4:12] = True
    image = np.where(hole[..., None], 3 * rows + 4 * columns, 255).astype(np.uint8)
    assert pixel_metrics.hole_gradient(image, hole) == 5


def test_spread_is_over_pairs_and_within_the_hole():
    hole = np.eye(4, dtype=bool)
    samples = [np.full((4, 4, 3), v, np.uint8) * hole[..., None] for v in (0, 10, 30)]
    assert pixel_metrics.spread(samples, hole) == (10 + 30 + 20) / 3
