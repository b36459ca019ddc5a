"""The result of completing a photo."""

import dataclasses
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import overload

import cv2
import numpy as np
from etils import epath
from jaxtyping import Float, Int, Shaped, UInt8

from plural_jax.data import photos
from plural_jax.inference import pictures
from plural_jax.inference.canvas import Canvas
from plural_jax.inference.crops import Crop
from plural_jax.inference.files import Inputs, write_file

# Whole photos are worked on side by side only while they fit in this many pixels.
_PARALLEL_PIXELS = 16_000_000


def thread_pool(pixels_each: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, min(cv2.getNumberOfCPUs(), _PARALLEL_PIXELS // pixels_each)))


@dataclasses.dataclass(frozen=True, eq=False)
class Task:
    """What is to be completed and how, and where it came from."""

    canvas: Canvas
    crops: list[Crop]
    blend: bool
    temperature: float
    stem: str
    inputs: Inputs


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Completions(Sequence[photos.Pixels]):
    """Completed photos as NumPy arrays, best first, in the photo's own depth and channels.

    Only the holes' pixels are stored; indexing makes a fresh whole photo.
    """

    task: Task
    scores: Float[np.ndarray, "n"]
    # Each one's place in the order drawn; with several crops, that of the first crop's fill.
    drawn: Int[np.ndarray, "n"]
    noise: Float[np.ndarray, "n crops *latent"]
    # For each crop, for each completion.
    fills: list[list[Shaped[np.ndarray, "pixels colours"]]]

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> photos.Pixels: ...
    @overload
    def __getitem__(self, index: slice) -> list[photos.Pixels]: ...
    def __getitem__(self, index: int | slice) -> photos.Pixels | list[photos.Pixels]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        pixels = self.task.canvas.pixels.copy()
        colours, _ = photos.split_alpha(pixels)
        for crop, fills in zip(self.task.crops, self.fills, strict=True):
            colours[crop.box][self.hole[crop.box]] = fills[index]
        return pixels

    def take(self, indices: list[int]) -> "Completions":
        """Returns the completions at `indices`: the ones to save, say, or to walk through."""
        fills = [[crop[index] for index in indices] for crop in self.fills]
        scores, drawn, noise = (column[indices] for column in (self.scores, self.drawn, self.noise))
        return Completions(self.task, scores, drawn, noise, fills)

    @property
    def hole(self) -> np.ndarray:
        """True where pixels were filled."""
        return self.task.canvas.hole

    @property
    def icc_profile(self) -> bytes | None:
        return self.task.canvas.icc_profile

    @property
    def nbytes(self) -> int:
        fills = sum(fill.nbytes for crop in self.fills for fill in crop)
        return fills + self.noise.nbytes + self.task.canvas.pixels.nbytes + self.hole.nbytes

    def sheet(self) -> UInt8[np.ndarray, "h w 3"]:
        """Returns a contact sheet: the hole, then each completion with its number and score."""
        region = pictures.surrounding([crop.window for crop in self.task.crops])
        tiles = [pictures.show_hole(self.task.canvas.pixels[region], self.hole[region])]
        tiles += [pictures.thumbnail(pixels[region]) for pixels in self]
        captions = [f"{index:02d}   score {score:.3f}" for index, score in enumerate(self.scores)]
        return pictures.contact_sheet(tiles, ["input", *captions])

    def save(self, folder: epath.PathLike, stem: str | None = None) -> list[epath.Path]:
        """Writes `<stem>_00.png`, `<stem>_01.png`, … and last `<stem>_sheet.png`."""
        paths = output_paths(folder, stem or self.task.stem, len(self))
        self.task.inputs.protect(paths)

        def write(index: int) -> None:
            write_file(paths[index], photos.encode_png(self[index], self.icc_profile))

        with thread_pool(self.hole.size // 2) as pool:
            list(pool.map(write, range(len(self))))
        write_file(paths[-1], self._repr_png_())
        return paths

    def _repr_png_(self) -> bytes:
        is_grey = photos.split_alpha(self.task.canvas.pixels)[0].shape[2] == 1
        return photos.encode_png(self.sheet(), None if is_grey else self.icc_profile)

    def __repr__(self) -> str:
        height, width = self.hole.shape
        scores = ", ".join(f"{score:.3f}" for score in self.scores)
        return f"<{len(self)} completions of {width}×{height}, scores {scores}>"


def output_paths(folder: epath.PathLike, stem: str, count: int) -> list[epath.Path]:
    endings = [f"{index:02d}" for index in range(count)] + ["sheet"]
    return [epath.Path(folder) / f"{stem}_{ending}.png" for ending in endings]
