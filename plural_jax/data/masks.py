"""Generated holes. Lengths in pixels are for a 256-pixel side, and scale with the image."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from jaxtyping import Bool, UInt8

from plural_jax.errors import require_one_of

Canvas = UInt8[np.ndarray, "h w"]


def _centre(canvas: Canvas, rng: np.random.Generator) -> None:
    h, w = canvas.shape
    canvas[h // 4 : h // 4 + h // 2, w // 4 : w // 4 + w // 2] = 1


def _rectangles(canvas: Canvas, rng: np.random.Generator) -> None:
    """The paper's regular holes: 1 to 5 rectangles."""
    count = rng.integers(1, 6)
    sides = np.array(canvas.shape)
    for _ in range(count):
        corner = rng.integers(0, sides * count // (count + 1), endpoint=True)
        least = np.maximum(sides // (count + 7), 1)
        (y, x), (h, w) = corner, rng.integers(least, sides - corner, endpoint=True)
        canvas[y : y + h, x : x + w] = 1


def _strokes(canvas: Canvas, rng: np.random.Generator) -> None:
    """The paper's irregular holes: 16 to 64 lines, discs and arcs, 4 to 20 pixels wide."""
    count = rng.integers(16, 65)
    widths = np.maximum(np.rint(rng.integers(4, 21, count) * min(canvas.shape) / 256), 1)
    for shape, width, (start, end), angles in zip(
        rng.random(count).tolist(),
        widths.astype(int).tolist(),
        rng.integers(0, canvas.shape[::-1], (count, 2, 2)).tolist(),
        rng.integers(3, 181, (count, 3)).tolist(),
        strict=True,
    ):
        if shape < 0.6:
            cv2.line(canvas, start, end, 1, width)
        elif shape < 0.8:
            cv2.circle(canvas, start, width, 1, cv2.FILLED)
        else:
            cv2.ellipse(canvas, start, end, angles[0], angles[1], angles[2], 1, width)


def _wide(canvas: Canvas, rng: np.random.Generator) -> None:
    """What people paint over an object: 1 to 3 broad scribbles or boxes."""
    sides = np.array(canvas.shape[::-1])
    scale = min(canvas.shape) / 256
    for _ in range(rng.integers(1, 4)):
        if rng.random() < 0.4:
            w, h = extent = np.ceil(rng.uniform(0.15, 0.6, 2) * sides).astype(int)
            x, y = rng.integers(0, sides - extent, endpoint=True)
            canvas[y : y + h, x : x + w] = 1
        else:
            turns = rng.uniform(0, 2 * math.pi, rng.integers(1, 6))
            moves = np.stack([np.cos(turns), np.sin(turns)], 1)
            moves *= rng.uniform(20, 100, (len(turns), 1)) * scale
            path = np.cumsum([rng.uniform(0.1, 0.9, 2) * sides, *moves], 0).clip(0, sides - 1)
            width = math.ceil(rng.uniform(16, 64) * scale)
            cv2.polylines(canvas, [path.astype(np.int32)], False, 1, width)


_PAINTERS: dict[str, Callable[[Canvas, np.random.Generator], None]] = {
    "centre": _centre,
    "rectangles": _rectangles,
    "strokes": _strokes,
    "wide": _wide,
}
KINDS = tuple(_PAINTERS)


def generate(kind: str, rng: np.random.Generator, h: int, w: int) -> Bool[np.ndarray, "h w"]:
    """Returns a hole of one of `KINDS`."""
    require_one_of("the mask kind", kind, KINDS)
    canvas = np.zeros((h, w), np.uint8)
    _PAINTERS[kind](canvas, rng)
    return canvas.view(bool)
