"""Reads masks as people make them: white on black, a painted layer, or an erased copy."""

import functools
import os

import cv2
import numpy as np
from jaxtyping import Bool, Shaped
from PIL import Image

from plural_jax.data import photos
from plural_jax.errors import InputError

Hole = Bool[np.ndarray, "h w"]
Levels = Shaped[np.ndarray, "h w"]
Colours = Shaped[np.ndarray, "h w colours"]

# Differences below this share of white may be JPEG noise.
_NOISE = 0.1
# A painted layer has no more colours than this; a photo has many more.
_MOST_PAINTS = 32


def read_mask(
    source: photos.ImageSource,
    size: tuple[int, int] | None = None,
    *,
    photo: photos.Pixels | None = None,
    name: str | None = None,
) -> Hole:
    """Returns True in the hole, scaled to `size` (height, width), which must have its shape.

    With `photo`, the mask may also be a copy of it with the hole painted over in one colour.
    """
    name = name or photos.describe(source, "the mask")
    hole = _find_hole(source, photo, name)
    if size is not None and hole.shape != tuple(size):
        _check_aspect(hole.shape, size, name)
        hole = resize_hole(hole, size)
    check_hole(hole, name)
    return hole


def check_hole(hole: Hole, name: str) -> None:
    if not hole.any():
        raise InputError(f"{name} is empty: it marks no hole (white is the hole)")
    if hole.all():
        raise InputError(f"{name} is full: the hole covers the whole photo (white is the hole)")


def resize_hole(hole: Hole, size: tuple[int, int]) -> Hole:
    """Scales a hole. Shrinking keeps every pixel that it touches, so that thin strokes survive."""
    height, width = size
    if height * width >= hole.size:
        nearest = cv2.INTER_NEAREST_EXACT
        return cv2.resize(hole.astype(np.uint8), (width, height), interpolation=nearest) > 0
    return cv2.resize(hole.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA) > 0


def _check_aspect(shape: tuple[int, ...], size: tuple[int, int], name: str) -> None:
    (height, width), (photo_height, photo_width) = shape, size
    # Allows for the smaller of the two having been rounded to whole pixels.
    if abs(width * photo_height - height * photo_width) >= max(*shape, *size):
        raise InputError(
            f"{name} is {width}×{height} and the photo, upright, is {photo_width}×{photo_height}: "
            "their aspect ratios differ. Draw the mask on this photo, or resize it to match"
        )


def _find_hole(source: photos.ImageSource, photo: photos.Pixels | None, name: str) -> Hole:
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        source = np.asarray(source)
        if source.dtype == bool and source.ndim == 2:
            return source.copy()
        if source.dtype.kind == "f" and source.max(initial=0) > 1:
            source = source / source.max()
    colours, alpha = photos.split_alpha(photos.read_photo(source, name).pixels)
    original = None if photo is None else photos.split_alpha(photo)[0]
    if alpha is not None and alpha.min() <= alpha.max() / 2:
        return _from_transparency(colours, alpha, original)
    if original is not None and original.shape[:2] == colours.shape[:2]:
        # Black and white say nothing, since a plain mask may share them with the photo.
        toned = _midtones(photos.to_unit(_sample(colours)[..., 0]))
        if toned.mean() > 0.1 and _is_copy(colours, original, toned):
            return _from_paint(colours, original, name)
    return _from_brightness(_brightest(colours), name)


def _sample(array: np.ndarray) -> np.ndarray:
    """Returns a grid of some 256² pixels: enough to tell what kind of picture this is."""
    step = max(1, round((array.shape[0] * array.shape[1]) ** 0.5 / 256))
    return array[::step, ::step]


def _from_brightness(levels: Levels, name: str) -> Hole:
    low, high = float(levels.min()), float(levels.max())
    white = 1 if high <= 1 else 255 if high <= 255 else 65535
    if high - low < _NOISE * white:
        two_labels = low == 0 and np.all((levels == 0) | (levels == high))
        return levels > (0 if two_labels else white / 2)
    if _midtones((_sample(levels) - low) / (high - low)).mean() > 0.6:
        raise InputError(
            f"{name} looks like a photo, not a mask: most of it is neither black nor white. "
            "Paint the hole white on black, or erase it from a copy of the photo"
        )
    return levels > (low + high) / 2


def _midtones(unit: np.ndarray) -> np.ndarray:
    return (unit > _NOISE) & (unit < 1 - _NOISE)


def _from_transparency(colours: Colours, alpha: Levels, original: Colours | None) -> Hole:
    """Tells a copy with the hole erased from a clear layer with the hole painted on."""
    solid = alpha == photos.full_scale(alpha.dtype)
    edge = np.concatenate([solid[0], solid[-1], solid[:, 0], solid[:, -1]])
    if solid.mean() > 0.5 and edge.mean() > 0.9:
        is_erased = True
    elif solid.mean() > 0.5 or original is None or original.shape[:2] != solid.shape:
        is_erased = _is_varied(_sample(colours)[_sample(solid)])
    else:
        is_erased = _is_copy(colours, original, _sample(solid))
    return ~solid if is_erased else alpha > alpha.max() / 2


def _is_varied(colours: Shaped[np.ndarray, "n colours"]) -> bool:
    """Says whether these are a photo's colours, and not a few paints or one with some noise."""
    if len(np.unique(colours, axis=0)) <= _MOST_PAINTS:
        return False
    return bool(photos.to_unit(colours).std(axis=0).max() > _NOISE / 4)


def _is_copy(colours: Colours, original: Colours, among: Hole) -> bool:
    """Says whether most of the sampled pixels that `among` marks are the photo's own."""
    colours = _sample(colours)
    same = among & (_difference(colours, _sample(original)) < _NOISE / 2)
    return bool(same.sum() > among.sum() / 2) and _is_varied(colours[same])


def _difference(first: Colours, second: Colours) -> Levels:
    return _brightest(np.abs(photos.to_unit(first) - photos.to_unit(second)))


def _brightest(colours: Colours) -> Levels:
    # Plane by plane: NumPy reduces a short last axis very slowly.
    return functools.reduce(np.maximum, np.moveaxis(colours, 2, 0))


def _from_paint(colours: Colours, original: Colours, name: str) -> Hole:
    """Finds where a copy was painted over, even where the paint happens to match the photo."""
    changed = _difference(colours, original) > 2 * _NOISE
    if not changed.any():
        raise InputError(f"{name} is empty: it is a copy of the photo with nothing erased")
    paint = np.median(colours[changed], axis=0).astype(colours.dtype)
    painted = _difference(colours, paint[None, None]) < _NOISE / 2
    count, regions = cv2.connectedComponents(painted.astype(np.uint8))
    areas = np.bincount(regions.ravel())
    is_new = np.bincount(regions[changed], minlength=count) > areas / 10
    return changed | (painted & is_new.take(regions.astype(np.intp)))
