"""The images and holes of an evaluation. Neither depends on --limit or on the batch size."""

import collections
import hashlib
import os
from collections.abc import Sequence

import numpy as np
from etils import epath
from PIL import Image, ImageOps

from plural_jax.data import mask_files, masks, photos
from plural_jax.errors import InputError
from plural_jax.evaluation.cases import Hole
from plural_jax.evaluation.settings import Settings

Size = tuple[int, int]


def name_files(folder: str, paths: Sequence[epath.Path]) -> dict[str, epath.Path]:
    """Names files by their stems or, where two share one, by their paths within `folder`."""
    if not paths:
        raise InputError(f"there are no images in {folder}")
    names = [path.stem for path in paths]
    if len(set(names)) < len(names):
        names = [path.relative_to(epath.Path(folder)).with_suffix("").as_posix() for path in paths]
    name, count = collections.Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} images in {folder} are called {name}: rename all but one")
    return dict(zip(names, paths, strict=True))


def random_stream(seed: int, name: str, purpose: str) -> np.random.Generator:
    digest = hashlib.sha256(os.fsencode(f"{purpose}/{name}")).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])


def sample_seed(seed: int, name: str) -> int:
    return int(random_stream(seed, name, "noise").integers(2**31))


def fit(pixels: np.ndarray, size: Size, resize: str) -> np.ndarray:
    """Brings a photo or a hole to `size`, by its middle part or by stretching."""
    image = Image.fromarray(pixels)
    method = Image.Resampling.NEAREST if pixels.dtype == bool else Image.Resampling.LANCZOS
    scale = ImageOps.fit if resize == "crop" else Image.Image.resize
    return np.array(scale(image, (size[1], size[0]), method))


class Holes:
    """Generated holes, or a folder's: matched by name, or else dealt out in order."""

    def __init__(self, settings: Settings, names: Sequence[str], size: Size) -> None:
        self._settings, self._size = settings, size
        self._files: dict[str, epath.Path] = {}
        self.origin = "generated"
        if settings.masks in masks.KINDS:
            return
        if not epath.Path(settings.masks).is_dir():
            kinds = ", ".join(masks.KINDS)
            raise InputError(f"--masks must be a folder or one of {kinds}, not {settings.masks!r}")
        files = name_files(settings.masks, photos.find_images(settings.masks))
        named = {name.removesuffix("_mask"): path for name, path in files.items()} | files
        unmatched = [name for name in names[: settings.limit] if name not in named]
        if sum(name in named for name in names) > min(len(names), len(files)) / 2:
            # Too many matches to be chance: dealing would give these images the wrong holes.
            if unmatched:
                raise InputError(
                    f"the masks are named after the images, but {unmatched[0]} has none"
                )
            self._files, self.origin = named, "matched by name"
        else:
            paths = list(files.values())
            self._files = {name: paths[index % len(paths)] for index, name in enumerate(names)}
            self.origin = "dealt in order"

    def __call__(self, name: str) -> Hole:
        settings = self._settings
        if self._files:
            hole = fit(mask_files.read_mask(self._files[name]), self._size, settings.resize)
        else:
            rng = random_stream(settings.seed, name, "hole")
            hole = masks.generate(settings.masks, rng, *self._size)
        mask_files.check_hole(hole, f"at this size, the mask for {name}")
        return hole
