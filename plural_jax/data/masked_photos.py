"""PICNet's examples: a photo and a hole."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from jaxtyping import Bool, UInt8

from plural_jax.data import masks
from plural_jax.data.cache import DecodedCache
from plural_jax.data.mask_files import read_mask
from plural_jax.data.photos import read_rgb
from plural_jax.data.sources import Source
from plural_jax.data.transforms import Augmentation
from plural_jax.errors import InputError, require

FILES = "files"


class MaskMix:
    """Draws each of `masks.KINDS`, or one of `files`, in proportion to its weight."""

    def __init__(
        self,
        weights: Mapping[str, float],
        files: Source | Sequence[str],
        size: tuple[int, int],
        cache: DecodedCache,
    ) -> None:
        for kind, weight in weights.items():
            require(0 <= weight < math.inf, f"data.masks.{kind}", weight, "0 or more")
        used = {k: w for k, w in sorted(weights.items()) if w and (k != FILES or len(files))}
        require(bool(used), "data.masks", dict(weights), "weights of which one is positive")
        self._kinds = list(used)
        self._shares = np.array(list(used.values())) / sum(used.values())
        self._files, self._size, self._cache = files, size, cache

    def draw(self, rng: np.random.Generator) -> Bool[np.ndarray, "h w"]:
        kind = self._kinds[rng.choice(len(self._kinds), p=self._shares)]
        if kind != FILES:
            return masks.generate(kind, rng, *self._size)
        index = int(rng.integers(len(self._files)))
        hole = self._cache.get((FILES, index), lambda: self.read_file(index))
        down, across = rng.choice((1, -1), 2)
        return hole[::down, ::across]

    def read_file(self, index: int) -> Bool[np.ndarray, "h w"]:
        # Nearest neighbours keep the share that the hole covers.
        hole = read_mask(self._files[index]).astype(np.uint8)
        return cv2.resize(hole, self._size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0


@dataclasses.dataclass(frozen=True)
class MaskedPhotos:
    source: Source
    view: Augmentation
    augment: bool
    holes: MaskMix
    cache: DecodedCache

    def __len__(self) -> int:
        return len(self.source)

    def load(self, index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        photo = self.cache.get(index, lambda: self._decode(index))
        image = self.view(photo, rng if self.augment else None)
        return {"image": image, "hole": self.holes.draw(rng)[..., None]}

    def _decode(self, index: int) -> UInt8[np.ndarray, "h w 3"]:
        item = self.source[index]
        try:
            photo = read_rgb(item, self.view.min_side)
        except InputError as error:
            raise (
                InputError(f"record {index}: {error}") if isinstance(item, bytes) else error
            ) from None
        # What JPEG does as it decodes, for the other formats: more photos then fit in the cache.
        factor = min(photo.shape[:2]) // self.view.min_side
        if factor < 2:
            return photo
        return cv2.resize(photo, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
