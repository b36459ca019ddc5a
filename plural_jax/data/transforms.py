"""Brings an image to the training size, with or without augmentation."""

import dataclasses
import math

import cv2
import numpy as np
from jaxtyping import UInt8

from plural_jax.errors import require


def resize(
    image: UInt8[np.ndarray, "H W c"], height: int, width: int
) -> UInt8[np.ndarray, "h w c"]:
    """Resizes, with antialiasing."""
    shrinks = image.shape[0] > height or image.shape[1] > width
    kernel = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=kernel)


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """Fields of `config.data`. A scale is a crop's side, as a share of the largest crop's."""

    height: int
    width: int
    stretch: bool = False  # squeeze the whole photo to the frame's shape, rather than crop it
    min_scale: float = 1.0
    max_scale: float = 1.0
    flip: bool = False
    max_rotation: float = 0.0  # degrees

    def __post_init__(self) -> None:
        least, most, degrees = self.min_scale, self.max_scale, self.max_rotation
        require(0 < most <= 1, "data.max_scale", most, "in (0, 1]")
        require(0 < least <= most, "data.min_scale", least, f"in (0, data.max_scale = {most:.4g}]")
        require(0 <= degrees <= 180, "data.max_rotation", degrees, "from 0 to 180")

    @property
    def min_side(self) -> int:
        """The side below which a photo would have to be enlarged."""
        return math.ceil(max(self.height, self.width) / self.min_scale)

    def __call__(
        self, image: UInt8[np.ndarray, "H W 3"], rng: np.random.Generator | None
    ) -> UInt8[np.ndarray, "h w 3"]:
        """Returns a random view or, with no `rng`, the central one at `max_scale`."""
        sides, frame = np.array(image.shape[:2]), np.array([self.height, self.width])
        largest = sides if self.stretch else frame * (sides / frame).min()
        scale = rng.uniform(self.min_scale, self.max_scale) if rng else self.max_scale
        h, w = crop = np.maximum(np.rint(largest * scale), 1).astype(int)
        y, x = rng.integers(0, sides - crop, endpoint=True) if rng else (sides - crop) // 2
        image = resize(image[y : y + h, x : x + w], self.height, self.width)
        if rng and self.flip and rng.random() < 0.5:
            image = cv2.flip(image, 1)
        if rng and self.max_rotation:
            image = _rotate(image, rng.uniform(-self.max_rotation, self.max_rotation))
        return image


def _rotate(image: UInt8[np.ndarray, "h w 3"], degrees: float) -> UInt8[np.ndarray, "h w 3"]:
    h, w = image.shape[:2]
    turn = cv2.getRotationMatrix2D(((w - 1) / 2, (h - 1) / 2), degrees, 1)
    # Nearest neighbours do not blur, and reflection leaves no black corners to be learnt.
    return cv2.warpAffine(
        image, turn, (w, h), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
    )
