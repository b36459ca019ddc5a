"""Sources and targets made from a plain photo. Lengths scale with the image."""

from collections.abc import Callable

import cv2
import numpy as np
from jaxtyping import UInt8

Rgb = UInt8[np.ndarray, "h w 3"]

_OIL_TONES = 6


def grey(photo: Rgb) -> Rgb:
    return np.dstack([_luma(photo)] * 3)


def edges(photo: Rgb) -> Rgb:
    """Draws Canny's edges in black on white, like the edge maps of pix2pix's data."""
    smooth = cv2.GaussianBlur(photo, (0, 0), max(min(photo.shape[:2]) / 200, 0.6))
    return np.dstack([255 - cv2.Canny(smooth, 50, 120, L2gradient=True)] * 3)


def oil(photo: Rgb) -> Rgb:
    """Gives each pixel the mean colour of its neighbours of the commonest tone."""
    window = (2 * max(round(min(photo.shape[:2]) / 64), 2) + 1,) * 2
    tones = _luma(photo).astype(np.uint16) * _OIL_TONES // 256
    counted = np.dstack([photo, np.ones_like(photo[..., 0])])
    best = np.zeros(counted.shape, np.float32)
    for tone in range(_OIL_TONES):
        sums = cv2.boxFilter(
            counted * (tones == tone)[..., None], cv2.CV_32F, window, normalize=False
        )
        np.copyto(best, sums, where=sums[..., 3:] > best[..., 3:])
    return np.rint(best[..., :3] / best[..., 3:]).astype(np.uint8)


def _luma(photo: Rgb) -> UInt8[np.ndarray, "h w"]:
    return np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))


FILTERS: dict[str, Callable[[Rgb], Rgb]] = {
    "photo": lambda photo: photo,
    "grey": grey,
    "edges": edges,
    "oil": oil,
}
