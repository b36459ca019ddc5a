"""Chooses a window round each hole, and moves between it and the network's size."""

import dataclasses

import cv2
import numpy as np
from jaxtyping import Float, Int

from plural_jax.data import photos
from plural_jax.data.mask_files import Hole
from plural_jax.inference.canvas import Canvas

Region = tuple[slice, slice]
Rgb = Float[np.ndarray, "h w 3"]
# Rows of top, left, bottom, right.
Bounds = Int[np.ndarray, "n 4"]

# Each crop costs a full set of samples, so a photo with many specks shares them out.
MAX_CROPS = 8
# A window's side over its hole's, as in the paper's centre holes.
_CONTEXT = 2
# Holes are told apart on a grid of about this many cells a side.
_GRID = 128


@dataclasses.dataclass(frozen=True, eq=False)
class Crop:
    """`window` is what the network sees; the crop fills the part of the hole inside `box`."""

    window: Region
    box: Region

    def holds(self, y: int, x: int) -> bool:
        rows, columns = self.box
        return rows.start <= y < rows.stop and columns.start <= x < columns.stop

    @property
    def box_in_window(self) -> Region:
        rows, columns = (
            slice(inner.start - outer.start, inner.stop - outer.start)
            for inner, outer in zip(self.box, self.window, strict=True)
        )
        return rows, columns


def plan_crops(hole: Hole, size: tuple[int, int]) -> list[Crop]:
    """Returns crops whose boxes do not overlap, and together cover the hole."""
    if hole.shape[0] <= size[0] and hole.shape[1] <= size[1]:
        groups = np.array([[0, 0, *hole.shape]])
    else:
        reach = min(size) // 4
        groups = _merge(_component_bounds(hole), reach)
        while len(groups) > MAX_CROPS:
            reach += reach // 2 + 1
            groups = _merge(groups, reach)
    boxes = [_tighten(hole, *bounds) for bounds in groups.tolist()]
    return [Crop(_window(box, hole.shape, size), box) for box in boxes]


def window_rgb(canvas: Canvas, crop: Crop) -> Rgb:
    """Returns the window from 0 to 1, black in the hole."""
    colours = photos.to_unit(photos.split_alpha(canvas.pixels[crop.window])[0])
    return colours if colours.shape[2] == 3 else colours.repeat(3, axis=2)


def network_input(window: Rgb, hole: Hole, size: tuple[int, ...]) -> tuple[Rgb, Hole]:
    """Returns a window in [-1, 1] and its hole, at the network's size."""
    if hole.shape != size:
        # Dividing by the visible share averages visible pixels alone: no dark fringe.
        visible = resize((~hole).astype(np.float32), size)
        window = resize(window, size) / np.maximum(visible, 1e-6)[..., None]
        hole = visible < 0.75 * visible.max()
    return window * 2 - 1, hole


def resize(image: np.ndarray, size: tuple[int, ...], enlarge: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Resizes to (height, width), averaging along each axis that shrinks."""
    shrunk = min(size[1], image.shape[1]), min(size[0], image.shape[0])
    if shrunk != image.shape[1::-1]:
        image = cv2.resize(image, shrunk, interpolation=cv2.INTER_AREA)
    if shrunk != size[1::-1]:
        image = cv2.resize(image, size[1::-1], interpolation=enlarge)
    return image


def _component_bounds(hole: Hole) -> Bounds:
    cell = -(-max(hole.shape) // _GRID)
    for axis in (1, 0):
        hole = np.logical_or.reduceat(hole, np.arange(0, hole.shape[axis], cell), axis)
    x, y, width, height, _ = cv2.connectedComponentsWithStats(hole.astype(np.uint8))[2][1:].T
    return np.stack([y, x, y + height, x + width], axis=1) * cell


def _merge(bounds: Bounds, reach: int) -> Bounds:
    """Joins holes that are within `reach`, or within the context of the smaller one."""
    groups = bounds[:0]
    for group in bounds:
        while True:
            gaps = np.maximum(groups[:, :2] - group[2:], group[:2] - groups[:, 2:]).max(axis=1)
            sides = np.minimum(
                (groups[:, 2:] - groups[:, :2]).max(axis=1), max(group[2:] - group[:2])
            )
            near = gaps < np.maximum(reach, sides // 2)
            if not near.any():
                break
            joined = np.vstack([groups[near], group])
            group = np.concatenate([joined[:, :2].min(axis=0), joined[:, 2:].max(axis=0)])
            groups = groups[~near]
        groups = np.vstack([groups, group])
    return groups


def _tighten(hole: Hole, top: int, left: int, bottom: int, right: int) -> Region:
    x, y, width, height = cv2.boundingRect(hole[top:bottom, left:right].astype(np.uint8))
    return slice(top + y, top + y + height), slice(left + x, left + x + width)


def _window(box: Region, shape: tuple[int, ...], size: tuple[int, int]) -> Region:
    """Centres a window of the network's shape on `box`; the photo's edges may move or cut it."""
    scale = max(1, *(_CONTEXT * (b.stop - b.start) / s for b, s in zip(box, size, strict=True)))
    spans = []
    for span, limit, side in zip(box, shape, size, strict=True):
        length = min(round(side * scale), limit)
        start = min(max((span.start + span.stop - length) // 2, 0), limit - length)
        spans.append(slice(start, start + length))
    return spans[0], spans[1]
