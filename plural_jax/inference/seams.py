"""Takes the step in colour out of a hole's edge."""

import cv2
import numpy as np
from jaxtyping import Float

from plural_jax.data.mask_files import Hole

Plane = Float[np.ndarray, "h w"]


def remove_seam(image: Float[np.ndarray, "h w 3"], hole: Hole) -> None:
    """Adds to the hole, in place, a smooth membrane that cancels the step across its edge."""
    x, y, width, height = cv2.boundingRect(hole.astype(np.uint8))
    box = slice(max(y - 1, 0), y + height + 1), slice(max(x - 1, 0), x + width + 1)
    inside = hole[box].astype(np.float32)
    share = cv2.blur(inside, (3, 3))
    edge = hole[box] & (share < 0.95)
    share, weights = share[edge], edge.astype(np.float32)
    for plane in np.moveaxis(image[box], 2, 0):
        inner = cv2.blur(plane * inside, (3, 3))[edge]
        outer = cv2.blur(plane, (3, 3))[edge] - inner
        step = np.zeros_like(inside)
        step[edge] = outer / (1 - share) - inner / share
        plane += spread(step, weights) * inside


def spread(weighted: Plane, weights: Plane) -> Plane:
    """Interpolates smoothly from where `weights` is 1 to where it is 0, by pull and push.

    `weighted` holds the values times their weights.
    """
    if weights.size == 1:
        return weighted / max(weights.item(), 1e-12)
    coarse_weights = cv2.pyrDown(weights)
    gain = 1 / np.maximum(coarse_weights, 0.5)
    coarse = spread(cv2.pyrDown(weighted) * gain, coarse_weights * gain)
    return weighted + cv2.pyrUp(coarse, dstsize=weights.shape[::-1]) * (1 - weights)
