"""Repaints a network's fill with the photo's own detail, at full resolution.

Guided PatchMatch: from coarse to fine, each patch of the hole finds a visible patch that resembles
it, and the patches vote on every pixel. They are compared on colour; on grain, the local strength
of fine detail, without which averaging favours flat patches; and on the network's fill, blurred.
"""

import dataclasses
import math
from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

from plural_jax.data.mask_files import Hole
from plural_jax.inference import patch_match
from plural_jax.inference.canvas import distance_inside
from plural_jax.inference.crops import Rgb, resize
from plural_jax.inference.patch_match import COLOUR_WEIGHT, PATCH, Offsets, Wanted
from plural_jax.inference.seams import remove_seam, spread

# At the coarsest level the hole's middle is about this far from its edge,
_COARSEST_DEPTH = 9
# unless that leaves less than this share of the visible pixels as corners of whole patches.
_LEAST_SOURCES = 0.1
_GRAIN_WEIGHT = 4.0
_GUIDE_BLUR = 1.5
_CARRY = 0.8
# Beyond this many pixels of hole, a level only refines what the coarser ones chose.
_LARGE_HOLE = 100_000
_COARSE_STRIDE, _FINE_STRIDE = 2, 4


@dataclasses.dataclass(frozen=True, eq=False)
class _Level:
    """What all samples share at one scale."""

    visible: Rgb  # black in the hole
    coverage: Float[np.ndarray, "h w"]  # each pixel's share of hole
    grain: UInt8[np.ndarray, "h w 2"]
    is_source: Bool[np.ndarray, "h w"]
    wanted: Wanted
    stride: int
    is_large: bool


class Texturer:
    """Holds a window, black in its hole, at every scale. It may be called from several threads."""

    def __init__(self, window: Rgb, hole: Hole) -> None:
        self._shape = hole.shape
        deepest = math.log2(distance_inside(hole).max() / _COARSEST_DEPTH) + 0.5
        halvings = max(0, int(min(deepest, math.log2(min(hole.shape) / (2 * PATCH)))))
        padded = [side + -side % (_FINE_STRIDE << halvings) for side in hole.shape]
        visible, coverage = _pad(window, padded), _pad(hole, padded).astype(np.float32)
        grain = _grain(visible, coverage)
        self._levels: list[_Level] = []
        while len(self._levels) <= halvings:
            level = _make_level(visible, coverage, grain, is_finest=not self._levels)
            # The padding is a mirror, and copies of it would show as a kaleidoscope.
            rows, columns = (max(0, (side >> len(self._levels)) - PATCH + 1) for side in hole.shape)
            level.is_source[rows:] = level.is_source[:, columns:] = False
            if level.is_source.sum() <= _LEAST_SOURCES * np.count_nonzero(coverage == 0):
                break
            self._levels.append(level)
            visible, coverage, grain = map(_halve, (visible, coverage, grain))

    def paint(self, fill: Rgb, sharp_to: float, seed: int) -> Rgb:
        """Returns the window, completed after `fill`, which is of any size and from 0 to 1.

        `fill` is kept as it is for everything larger than `sharp_to` of the window's pixels.
        """
        kept = math.log2(max(sharp_to, 1)) + 0.5
        if kept < 1 or not self._levels:
            return resize(fill, self._shape, cv2.INTER_CUBIC)
        is_kept = kept < len(self._levels)
        start = int(kept) if is_kept else len(self._levels) - 1
        rng = np.random.default_rng(seed)

        level = _with_guessed_grain(self._levels[start])
        layout = self._lay_out(fill, start)
        guide = cv2.convertScaleAbs(cv2.GaussianBlur(layout, (0, 0), _GUIDE_BLUR), alpha=255)
        image, offsets = layout.copy(), _random_offsets(level, rng)
        _settle(level, image, guide, offsets, rng, searches=4, rounds=0 if is_kept else 5)
        for finer in reversed(self._levels[:start]):
            image = _composite(finer, resize(image, finer.coverage.shape))
            offsets, level = _double(offsets, level, finer), finer
            _settle(level, image, guide, offsets, rng, 0, rounds=2 if level.is_large else 4)
        if is_kept:
            image += resize(layout - resize(image, layout.shape[:2]), image.shape[:2])
        remove_seam(image, level.coverage > 0)
        return image[: self._shape[0], : self._shape[1]]

    def _lay_out(self, fill: Rgb, number: int) -> Rgb:
        level = self._levels[number]
        size = tuple(round(side / 2**number) for side in self._shape)
        return _composite(level, _pad(resize(fill, size, cv2.INTER_CUBIC), level.coverage.shape))


def _settle(
    level: _Level,
    image: Rgb,
    guide: UInt8[np.ndarray, "_ _ 3"],
    offsets: Offsets,
    rng: np.random.Generator,
    searches: int,
    rounds: int,
) -> None:
    """Searches `searches` times, then votes `rounds` times with a search between, in place."""
    colour = cv2.convertScaleAbs(image, alpha=255 * COLOUR_WEIGHT)
    features = cv2.merge([colour, level.grain, resize(guide, image.shape[:2])])
    grid = level.wanted, offsets, level.stride
    radius, jumps = (2, 0) if level.is_large and not searches else (16, 6)
    for sweep in range(searches + rounds):
        if sweep >= searches:
            patch_match.vote(image, features, level.visible, level.coverage, *grid, _CARRY)
        if sweep + 1 < searches + rounds:
            seed = int(rng.integers(2**63))
            patch_match.search(
                features, level.is_source, *grid, radius, jumps, sweep % 2 == 1, seed
            )


def _make_level(visible: Rgb, coverage: np.ndarray, grain: np.ndarray, is_finest: bool) -> _Level:
    hole = (coverage > 0).astype(np.uint8)
    patch = np.ones((PATCH, PATCH), np.uint8)
    touched = cv2.dilate(hole, patch, anchor=(0, 0), borderValue=(1,)) > 0
    is_large = cv2.countNonZero(hole) > _LARGE_HOLE
    stride = _FINE_STRIDE if is_large or is_finest else _COARSE_STRIDE
    wanted = touched[: 1 - PATCH : stride, : 1 - PATCH : stride].copy()
    return _Level(visible, coverage, _smooth_grain(grain), ~touched, wanted, stride, is_large)


def _grain(visible: Rgb, coverage: np.ndarray) -> Float[np.ndarray, "h w 3"]:
    """Returns the steepness across and down, and a weight: 0 where they would cross the hole."""
    grey = cv2.cvtColor(visible, cv2.COLOR_RGB2GRAY)
    weight = 1 - cv2.dilate(coverage, np.ones((3, 3), np.uint8))
    slopes = [np.abs(cv2.Sobel(grey, -1, 1 - down, down, ksize=1)) * weight for down in (0, 1)]
    return cv2.merge([*slopes, weight])


def _smooth_grain(grain: Float[np.ndarray, "h w 3"]) -> UInt8[np.ndarray, "h w 2"]:
    *slopes, weight = cv2.split(cv2.blur(grain, (3, 3)))
    weight += 1e-4
    return cv2.merge(
        [cv2.divide(slope, weight, scale=255 * _GRAIN_WEIGHT, dtype=cv2.CV_8U) for slope in slopes]
    )


def _with_guessed_grain(level: _Level) -> _Level:
    """Carries the grain into the hole, for the first search. Later the patches vote on it."""
    known = 1 - level.coverage
    planes = [cv2.convertScaleAbs(spread(plane * known, known)) for plane in cv2.split(level.grain)]
    return dataclasses.replace(level, grain=cv2.merge(planes))


def _random_offsets(level: _Level, rng: np.random.Generator) -> Offsets:
    places = rng.choice(np.flatnonzero(level.is_source), level.wanted.shape)
    sources = np.stack(np.divmod(places, level.is_source.shape[1]))
    return np.moveaxis(sources - np.indices(level.wanted.shape) * level.stride, 0, -1).copy()


def _double(offsets: Offsets, coarse: _Level, fine: _Level) -> Offsets:
    """Gives each fine patch the source of the coarse one centred nearest, which contains it."""
    for axis, count in enumerate(fine.wanted.shape):
        centres = (np.arange(count) * fine.stride + PATCH / 2) / 2
        nearest = np.rint((centres - PATCH / 2) / coarse.stride).astype(int)
        offsets = offsets.take(nearest, axis, mode="clip")
    return 2 * offsets


def _composite(level: _Level, fill: Rgb) -> Rgb:
    return cv2.add(level.visible, fill * level.coverage[..., None])


def _halve(image: np.ndarray) -> np.ndarray:
    return resize(image, (image.shape[0] // 2, image.shape[1] // 2))


def _pad(image: np.ndarray, size: Sequence[int]) -> np.ndarray:
    if image.shape[:2] == tuple(size):
        return image
    padding = [(0, size[0] - image.shape[0]), (0, size[1] - image.shape[1]), (0, 0)]
    return np.pad(image, padding[: image.ndim], mode="symmetric")
