"""The metrics that need no network. Images are uint8, and figures are on the 0-255 scale."""

import itertools
import math
import statistics
from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Float32
from skimage.metrics import structural_similarity

from plural_jax.evaluation.cases import Hole, Pixels

# What identical images score, since JSON has no infinity.
MAX_PSNR = 100.0


def l1(image: Pixels, truth: Pixels) -> float:
    return cv2.norm(image, truth, cv2.NORM_L1) / image.size


def psnr(image: Pixels, truth: Pixels) -> float:
    squared_error = cv2.norm(image, truth, cv2.NORM_L2SQR) / image.size
    return min(10 * math.log10(255**2 / squared_error), MAX_PSNR) if squared_error else MAX_PSNR


def tv(image: Pixels) -> float:
    return float(_gradient(image).mean(dtype=np.float64))


def ssim(image: Pixels, truth: Pixels) -> float:
    """With the settings of Wang et al. (2004), averaged over the channels."""
    settings = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(image, truth, data_range=255, channel_axis=2, **settings))


def paper_cost(image: Pixels, truth: Pixels) -> float:
    """What Table 1 minimises when it picks a sample."""
    return l1(image, truth) - psnr(image, truth) + tv(image)


def hole_gradient(image: Pixels, hole: Hole) -> float:
    """Returns the mean gradient between pixels of the hole, so that a seam does not count."""
    inside = hole[:-1, :-1] & hole[1:, :-1] & hole[:-1, 1:]
    return float(_gradient(image)[:-1, :-1][inside].mean(dtype=np.float64)) if inside.any() else 0.0


def spread(samples: Sequence[Pixels], hole: Hole) -> float:
    """Returns the mean absolute difference between two samples, within the hole."""
    fills = [sample[hole] for sample in samples]
    return statistics.fmean(l1(a, b) for a, b in itertools.combinations(fills, 2))


def _gradient(image: Pixels) -> Float32[np.ndarray, "h w 3"]:
    """Returns sqrt(dx² + dy²) by forward differences, wrapping at the border."""
    x = image.astype(np.float32)
    return np.sqrt((np.roll(x, -1, 0) - x) ** 2 + (np.roll(x, -1, 1) - x) ** 2)
