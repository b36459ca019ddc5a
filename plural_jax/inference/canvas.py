"""Puts a photo and the ways of marking its hole together."""

import dataclasses
import numbers
from collections.abc import Sequence

import cv2
import numpy as np

from plural_jax.data import mask_files, photos
from plural_jax.data.mask_files import Hole
from plural_jax.errors import InputError, require

# x, y, width, height; or several of them.
Boxes = Sequence[int] | Sequence[Sequence[int]]
# The same on every side; or left, top, right, bottom.
Margins = int | Sequence[int]


@dataclasses.dataclass(frozen=True, eq=False)
class Canvas:
    """A photo whose hole is blanked, so that nothing downstream can see what was there."""

    pixels: photos.Pixels
    hole: Hole
    icc_profile: bytes | None


def make_canvas(
    image: photos.ImageSource | photos.Photo,
    mask: photos.ImageSource | None = None,
    *,
    box: Boxes | None = None,
    extend: Margins = 0,
    dilate: int = 0,
    invert: bool = False,
) -> Canvas:
    """Joins the mask and the boxes, then inverts, dilates and extends, in that order."""
    check_marking(mask, box, extend, dilate, invert)
    left, top, right, bottom = margins = _margins(extend)
    photo = photos.read_photo(image)
    height, width = photo.pixels.shape[:2]
    photos.check_size(height + top + bottom, width + left + right, "the extended photo")

    if mask is None:
        hole = np.zeros((height, width), bool)
    else:
        hole = mask_files.read_mask(mask, (height, width), photo=photo.pixels)
    _mark_boxes(hole, _boxes(box))
    if invert:
        hole = ~hole
    if dilate and hole.any():
        hole = distance_inside(~hole) <= dilate

    if any(margins):
        padding = [(top, bottom), (left, right), (0, 0)]
        pixels = np.pad(photo.pixels, padding[: photo.pixels.ndim], mode="edge")
        hole = np.pad(hole, padding[:2], constant_values=True)
    else:
        pixels = photo.pixels.copy()
    mask_files.check_hole(hole, "the marked area")
    _blank(pixels, hole)
    return Canvas(pixels, hole, photo.icc_profile)


def check_marking(
    mask: object, box: Boxes | None, extend: Margins, dilate: int, invert: bool
) -> None:
    """Checks whatever does not depend on the photo."""
    require_count("dilate", dilate, 0)
    boxes, margins = _boxes(box), _margins(extend)
    if mask is None and not boxes and (invert or not any(margins)):
        raise InputError("no hole is marked: give a mask, a box, or a margin to extend by")


def distance_inside(region: Hole) -> np.ndarray:
    """Returns each pixel's distance to the nearest one outside `region`."""
    return cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def require_count(field: str, value: object, least: int) -> None:
    holds = isinstance(value, numbers.Integral) and int(value) >= least
    require(holds, field, value, f"a whole number, {least} or more")


def _margins(extend: Margins) -> list[int]:
    sides = np.ravel(np.array(extend, object))
    require(len(sides) in (1, 4), "extend", extend, "one margin, or left, top, right and bottom")
    for side in sides:
        require_count("extend", side, 0)
    return [int(side) for side in np.resize(sides, 4)]


def _boxes(box: Boxes | None) -> list[list[int]]:
    if box is None:
        return []
    boxes = np.atleast_2d(np.array(box, object))
    whole = all(isinstance(value, numbers.Integral) for value in boxes.flat)
    require(whole and boxes.shape[1:] == (4,), "box", box, "x, y, width and height in whole pixels")
    require(bool((boxes[:, 2:] > 0).all()), "box", box, "of positive width and height")
    return boxes.tolist()


def _mark_boxes(hole: Hole, boxes: list[list[int]]) -> None:
    for x, y, width, height in boxes:
        inside = hole[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        if not inside.size:
            raise InputError(
                f"the box {x},{y},{width},{height} (x, y, width, height) lies outside the "
                f"{hole.shape[1]}×{hole.shape[0]} photo"
            )
        inside[:] = True


def _blank(pixels: photos.Pixels, hole: Hole) -> None:
    colours, alpha = photos.split_alpha(pixels)
    for channel in np.moveaxis(colours, 2, 0):
        channel[hole] = 0
    opaque = photos.full_scale(pixels.dtype)
    # A hole erased from an opaque photo must not hide its own fill.
    if alpha is not None and np.all((alpha == opaque) | hole):
        alpha[hole] = opaque
