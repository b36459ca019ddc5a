"""Small 8-bit pictures for looking at results: contact sheets, attention maps and GIFs."""

import base64
import dataclasses
import io
import math
from collections.abc import Sequence

import cv2
import numpy as np
from etils import epath
from jaxtyping import Float, UInt8
from PIL import Image, ImageDraw, ImageFont

from plural_jax.data import photos
from plural_jax.data.mask_files import Hole, resize_hole
from plural_jax.inference.crops import Region, resize
from plural_jax.inference.files import Inputs, write_file

Picture = UInt8[np.ndarray, "h w 3"]

_TILE_SIDE = 384
_PICTURE_SIDE = 640
_GAP, _CAPTION_HEIGHT, _CAPTION_WIDTH = 6, 20, 112
_HOLE_GREY = 128
_FRAME_MILLISECONDS = 80


def thumbnail(pixels: photos.Pixels, side: int = _TILE_SIDE) -> Picture:
    scale = min(1, side / max(pixels.shape[:2]))
    return resize(photos.to_rgb(pixels), tuple(max(1, round(n * scale)) for n in pixels.shape[:2]))


def surrounding(regions: Sequence[Region]) -> Region:
    rows, columns = (
        slice(min(span.start for span in spans), max(span.stop for span in spans))
        for spans in zip(*regions, strict=True)
    )
    return rows, columns


def show_hole(pixels: photos.Pixels, hole: Hole) -> Picture:
    tile = thumbnail(pixels)
    return np.where(resize_hole(hole, tile.shape[:2])[..., None], np.uint8(_HOLE_GREY), tile)


def contact_sheet(tiles: Sequence[Picture], captions: Sequence[str]) -> Picture:
    """Lays out tiles of one size, each above its caption."""
    height, width = tiles[0].shape[:2]
    across, down = max(width, _CAPTION_WIDTH) + _GAP, height + _CAPTION_HEIGHT + _GAP
    rows = max(1, math.isqrt(len(tiles) - 1))
    columns = math.ceil(len(tiles) / rows)
    sheet = Image.new("RGB", (columns * across + _GAP, rows * down + _GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for index, (tile, caption) in enumerate(zip(tiles, captions, strict=True)):
        x, y = _GAP + index % columns * across, _GAP + index // columns * down
        sheet.paste(Image.fromarray(tile), (x, y))
        pen.text((x, y + height + 3), caption, fill="black", font=font)
    return np.array(sheet)


@dataclasses.dataclass(frozen=True, eq=False)
class Attention:
    """Where one pixel looks. `weights` sums to 1 and spans `window`, the network's view."""

    weights: Float[np.ndarray, "rows columns"] = dataclasses.field(repr=False)
    window: Region
    picture: Picture = dataclasses.field(repr=False)
    inputs: Inputs = dataclasses.field(repr=False)

    def save(self, path: epath.PathLike) -> None:
        """Writes the picture as a PNG."""
        self.inputs.protect([path])
        write_file(path, self._repr_png_())

    def _repr_png_(self) -> bytes:
        return photos.encode_png(self.picture)


def show_attention(
    pixels: photos.Pixels, hole: Hole, weights: Float[np.ndarray, "rows columns"], x: int, y: int
) -> Picture:
    """Returns a completion beside its heat map, with the hole outlined and (x, y) ringed."""
    plain = thumbnail(pixels, _PICTURE_SIDE).copy()
    size = plain.shape[:2]
    # The square root keeps the weaker matches visible beside the strongest.
    heat = photos.from_unit(resize(np.sqrt(weights / weights.max()), size), np.uint8)
    colours = cv2.cvtColor(cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    panels = [plain, cv2.addWeighted(plain, 0.35, colours, 0.65, 0)]
    small_hole = resize_hole(hole, size).astype(np.uint8)
    outlines, _ = cv2.findContours(small_hole, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    centre = x * size[1] // hole.shape[1], y * size[0] // hole.shape[0]
    for panel in panels:
        cv2.drawContours(panel, outlines, -1, (255, 255, 255))
        cv2.circle(panel, centre, 5, (0, 255, 255), 2, cv2.LINE_AA)
    return np.hstack(panels)


@dataclasses.dataclass(frozen=True, eq=False)
class Walk:
    """A loop through several completions. `frames` are whole photos."""

    frames: Sequence[photos.Pixels] = dataclasses.field(repr=False)
    inputs: Inputs = dataclasses.field(repr=False)

    def save(self, path: epath.PathLike) -> None:
        """Writes a GIF, of at most 640 pixels a side."""
        self.inputs.protect([path])
        write_file(path, self.gif())

    def gif(self) -> bytes:
        small = [thumbnail(frame, _PICTURE_SIDE) for frame in self.frames]
        # One palette and no dithering, or the pixels outside the hole would shimmer.
        palette = Image.fromarray(np.vstack([frame[::4, ::4] for frame in small])).quantize()
        first, *rest = (
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in small
        )
        file = io.BytesIO()
        first.save(
            file, "GIF", save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0
        )
        return file.getvalue()

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self.gif()).decode()}">'
