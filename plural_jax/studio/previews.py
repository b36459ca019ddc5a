"""Pictures for the screen. Downloads never pass through here."""

import base64
import io

import cv2
import numpy as np
from jaxtyping import Bool
from PIL import Image

from plural_jax.data.photos import Photo, encode_png, from_unit, split_alpha, to_unit

VIEW_SIDE = 4096
THUMBNAIL_SIDE = 320
_LOSSLESS_PIXELS = 2**20

Window = tuple[slice, slice]
WHOLE: Window = (slice(None), slice(None))


def view(
    photo: Photo, side: int = VIEW_SIDE, lossless: int = _LOSSLESS_PIXELS
) -> tuple[bytes, str]:
    """Returns a file that browsers can show, no longer than `side`, and its media type."""
    pixels = photo.pixels
    height, width = pixels.shape[:2]
    if (scale := side / max(height, width)) < 1:
        step = max(1, int(0.5 / scale))  # Averaging a few pixels of each cell is enough.
        size = (max(1, round(width * scale)), max(1, round(height * scale)))
        pixels = cv2.resize(pixels[::step, ::step], size, interpolation=cv2.INTER_AREA)
    if pixels.dtype != np.uint8:
        pixels = from_unit(to_unit(pixels), np.uint8)
    if split_alpha(pixels)[1] is not None or height * width <= lossless:
        return encode_png(pixels, photo.icc_profile), "image/png"
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92, icc_profile=photo.icc_profile)
    return file.getvalue(), "image/jpeg"


def thumbnail(photo: Photo, window: Window) -> str:
    """Returns part of a photo, small, as a data URL."""
    data, media_type = view(Photo(photo.pixels[window], photo.icc_profile), THUMBNAIL_SIDE, 0)
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def around(hole: Bool[np.ndarray, "h w"]) -> Window:
    """Returns a window, square if it fits, that shows the hole and a little of its surroundings."""
    left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
    side = max(48, round(1.4 * max(width, height)))

    def span(centre: int, limit: int) -> slice:
        start = max(0, min(centre - side // 2, limit - side))
        return slice(start, start + side)

    return span(top + height // 2, hole.shape[0]), span(left + width // 2, hole.shape[1])
