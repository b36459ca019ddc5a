"""Takes the step in colour out of a hole's edge."""

import cv2
import numpy as np
from jaxtyping import Float

from plural_jax.data.mask_files import Hole

Channels = Float[np.ndarray, "h w c"]


def remove_seam(image: Channels, hole: Hole) -> Channels:
    """Adds to the hole a smooth membrane that cancels the step across its edge."""
    inside = hole.astype(np.float32)
    share = cv2.blur(inside, (3, 3))
    edge = hole & (share < 0.95)
    if not edge.any():
        return image
    inner = cv2.blur(image * inside[..., None], (3, 3))
    outer = cv2.blur(image, (3, 3)) - inner
    step = np.zeros_like(image)
    step[edge] = outer[edge] / (1 - share[edge, None]) - inner[edge] / share[edge, None]
    return image + spread(step, edge.astype(np.float32)) * inside[..., None]


def spread(weighted: Channels, weights: Float[np.ndarray, "h w"]) -> Channels:
    """Interpolates smoothly from where `weights` is 1 to where it is 0, by pull and push.

    `weighted` holds the values times their weights.
    """
    if max(weights.shape) == 1:
        return weighted / max(weights.item(), 1e-12)
    coarse_weights = cv2.pyrDown(weights)
    gain = 1 / np.maximum(coarse_weights, 0.5)
    coarse = np.atleast_3d(cv2.pyrDown(weighted)) * gain[..., None]
    smooth = cv2.pyrUp(spread(coarse, coarse_weights * gain), dstsize=weights.shape[::-1])
    return weighted + np.atleast_3d(smooth) * (1 - weights)[..., None]
