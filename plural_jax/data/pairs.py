"""The one-to-many examples: a source A and its targets B, B2, B3, ..."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from plural_jax.data.cache import DecodedCache
from plural_jax.data.derived import FILTERS, Rgb
from plural_jax.data.panels import Parallel, Strips
from plural_jax.data.transforms import Augmentation, resize
from plural_jax.errors import InputError, require

PHOTO = "photo"
SIMILAR = "similar"
# A similar photo is sought among this many, so that the search does not grow with the data.
_CANDIDATES = 1000
_THUMBNAIL_SIDE = 12


def roles(generators: int) -> list[str]:
    return ["A", "B", *(f"B{m}" for m in range(2, generators + 1))]


def split_names(text: str) -> list[str]:
    """Reads "A,B,B2" or "A|B|B2"."""
    return [name.strip() for name in re.split("[,|]", text) if name.strip()]


def plan(generators: int, names: Sequence[str], derive: str) -> dict[str, str | None]:
    """Returns, for each role, the filter that makes it, or None if it is among the `names`."""
    stored = ",".join(names)
    require(len(set(names)) == len(names), "data.panels", stored, "names that differ")
    rules = {}
    for rule in split_names(derive):
        role, _, kind = map(str.strip, rule.partition("="))
        kinds = [*FILTERS, SIMILAR]
        require(kind in kinds, "data.derive", rule, f"like A=grey, with one of {', '.join(kinds)}")
        rules[role] = kind
    can_derive = PHOTO in names or "B" in names
    for role in roles(generators):
        if role not in names and not (can_derive and role in rules):
            raise InputError(
                f"model.generators = {generators} needs {role}, but data.panels ({stored}) lacks "
                f"it, and data.derive ({derive or 'empty'}) does not make it from a panel named "
                f"{PHOTO} or B"
            )
    return {role: None if role in names else rules[role] for role in roles(generators)}


class Pairs:
    """The samples of `panels` at `indices`. Every image of one gets the same crop and flip."""

    def __init__(
        self,
        panels: Strips | Parallel,
        indices: Sequence[int],
        recipes: dict[str, str | None],
        view: Augmentation,
        cache: DecodedCache,
    ) -> None:
        self._panels, self._indices, self._recipes = panels, indices, recipes
        self._view, self._cache = view, cache
        self._size = round(view.height / view.min_scale), round(view.width / view.min_scale)
        thumbnails = {}
        if SIMILAR in recipes.values():
            for index in range(0, len(self), -(-len(self) // _CANDIDATES)):
                with contextlib.suppress(InputError):
                    thumbnails[index] = _thumbnail(self._stored(index)[PHOTO])
        self._candidates = np.array(list(thumbnails))
        self._thumbnails = np.array(list(thumbnails.values()))

    def __len__(self) -> int:
        return len(self._indices)

    def load(self, index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        stored, seed = self._stored(index), rng.integers(2**63)

        def view(image: Rgb) -> Rgb:
            return self._view(image, np.random.default_rng(seed))

        def make(role: str, recipe: str | None) -> Rgb:
            if recipe == SIMILAR:
                return view(self._stored(self._nearest(index, stored[PHOTO]))[PHOTO])
            return FILTERS[recipe](view(stored[PHOTO])) if recipe else view(stored[role])

        source, *targets = (make(*entry) for entry in self._recipes.items())
        return {"source": source, "targets": np.stack(targets)}

    def _stored(self, index: int) -> dict[str, Rgb]:
        def decode() -> np.ndarray:
            panels = self._panels.read(self._indices[index], max(self._size))
            return np.stack([resize(panel, *self._size) for panel in panels])

        stored = dict(zip(self._panels.names, self._cache.get(index, decode), strict=True))
        return stored | {PHOTO: stored["B"]} if PHOTO not in stored else stored

    def _nearest(self, index: int, photo: Rgb) -> int:
        """Returns the other sample whose photo is most like this one in shape and colour."""
        others = self._candidates != index
        if not others.any():
            raise InputError(f"data.derive: {SIMILAR} needs two or more readable samples")
        distances = np.square(self._thumbnails - _thumbnail(photo)[None]).sum(1)
        return int(self._candidates[others][distances[others].argmin()])


def _thumbnail(photo: Rgb) -> Float[np.ndarray, "values"]:
    return resize(photo, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE).ravel().astype(np.float32)
