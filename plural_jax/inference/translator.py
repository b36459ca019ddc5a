"""Runs every generator of a one-to-many model on an image of any size."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import cv2
import jax
import numpy as np
from etils import epath
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8, UInt32

from plural_jax.data import photos, transforms
from plural_jax.errors import InputError
from plural_jax.inference import crops, pictures
from plural_jax.inference.canvas import require_count
from plural_jax.inference.completions import thread_pool
from plural_jax.inference.files import Inputs, write_file
from plural_jax.inference.model_file import ModelFile
from plural_jax.inference.pictures import Picture
from plural_jax.method import Params, to_float, to_uint8
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.networks import Generators
from plural_jax.runtime.devices import compute_dtype

MAX_NATIVE_PIXELS = 4096 * 4096


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Translations(Sequence[Picture]):
    """Each generator's picture, as an 8-bit RGB array of the input's size."""

    source: Picture
    images: list[Picture]
    stem: str
    inputs: Inputs

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> Any:
        return self.images[index]

    def save(self, folder: epath.PathLike, stem: str | None = None) -> list[epath.Path]:
        """Writes `<stem>_0.png`, `<stem>_1.png`, …"""
        paths = output_paths(folder, stem or self.stem, len(self))
        self.inputs.protect(paths)
        with thread_pool(self.source[..., 0].size) as pool:
            list(pool.map(write_file, paths, pool.map(photos.encode_png, self.images)))
        return paths

    def _repr_png_(self) -> bytes:
        tiles = [pictures.thumbnail(image) for image in (self.source, *self)]
        captions = ["input", *(f"generator {m}" for m in range(len(self)))]
        return photos.encode_png(pictures.contact_sheet(tiles, captions))

    def __repr__(self) -> str:
        return f"<{len(self)} translations of {self.source.shape[1]}×{self.source.shape[0]}>"


def output_paths(folder: epath.PathLike, stem: str, count: int) -> list[epath.Path]:
    return [epath.Path(folder) / f"{stem}_{m}.png" for m in range(count)]


class Translator:
    """A one-to-many model. `plural_jax.load(path)` makes one."""

    def __init__(self, model: ModelFile) -> None:
        self.size = model.size
        self.architecture = Architecture(**model.architecture)
        self._weights = jax.device_put(model.weights)

    def translate(
        self, image: photos.ImageSource, seed: int = 0, native: bool = False, dropout: bool = True
    ) -> Translations:
        """Returns one picture for each generator.

        Args:
            image: a path, a file's bytes, a PIL image or an array.
            seed: of the dropout, which pix2pix leaves on after training.
            native: run at the image's own resolution, not at the training size.
            dropout: with False, the seed has no effect.
        """
        require_count("seed", seed, 0)
        origin = getattr(image, "filename", None) or image  # A PIL image remembers its file.
        source = photos.to_rgb(photos.read_photo(image).pixels)
        height, width = source.shape[:2]
        key = np.random.SeedSequence(seed).generate_state(2) if dropout else None

        def generate(pixels: Picture) -> UInt8[np.ndarray, "m h w 3"]:
            dtype = compute_dtype()
            return np.asarray(_generate(self.architecture, dtype, self._weights, pixels, key))

        if native:
            outputs = generate(self._padded(source, photos.describe(origin, "the image")))
            images = [output[:height, :width].copy() for output in outputs]
        else:
            outputs = generate(transforms.resize(source, *self.size)).copy()
            images = [crops.resize(output, (height, width), cv2.INTER_CUBIC) for output in outputs]
        stem = epath.Path(photos.describe(origin, "translation")).stem
        return Translations(source, images, stem, Inputs([origin]))

    def _padded(self, source: Picture, name: str) -> Picture:
        """Mirrors the image out to a size that the U-Net can halve all the way down."""
        height, width = source.shape[:2]
        below, beside = (-side % self.architecture.stride for side in (height, width))
        if (height + below) * (width + beside) > MAX_NATIVE_PIXELS:
            raise InputError(
                f"{name} ({width}×{height}) is too large to run at its own resolution: the limit "
                f"is {MAX_NATIVE_PIXELS / 1e6:.1f} million pixels. Shrink it, or leave out native"
            )
        return np.pad(source, ((0, below), (0, beside), (0, 0)), "symmetric")

    def __repr__(self) -> str:
        count = self.architecture.generators
        return f"<one-to-many model of {self.size[1]}×{self.size[0]}, with M = {count}>"


@functools.partial(jax.jit, static_argnums=(0, 1))
def _generate(
    architecture: Architecture,
    dtype: DTypeLike,
    weights: Params,
    pixels: UInt8[Array, "h w 3"],
    key: UInt32[Array, "2"] | None,
) -> UInt8[Array, "m h w 3"]:
    keys = None if key is None else jax.random.wrap_key_data(key[None], impl="threefry2x32")
    generators = Generators(architecture, architecture.test_statistics)
    outputs: Any = generators.apply(weights, to_float(pixels[None]).astype(dtype), keys)
    return to_uint8(outputs[:, 0])
