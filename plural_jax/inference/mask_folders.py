"""Finds each photo's mask: the same one for all, or its namesake in a folder."""

import collections
import os
import unicodedata

from etils import epath

from plural_jax.errors import InputError
from plural_jax.inference.files import Inputs, list_photos

_ENDING = "_mask"


class MaskFinder:
    """In a folder, the mask of `cat.jpg` is `cat` or `cat_mask`, with any image suffix."""

    def __init__(self, masks: str | None, photos: str) -> None:
        self._masks = masks
        self._is_folder = masks is not None and epath.Path(masks).is_dir()
        self.paths = [] if masks is None else list_photos(masks)
        photos_folder = photos if epath.Path(photos).is_dir() else os.path.dirname(photos) or "."
        if self._is_folder and photos_folder in Inputs([masks]):
            self.paths = [path for path in self.paths if _key(path).endswith(_ENDING)]
        self._by_key = collections.defaultdict(list)
        for path in self.paths:
            self._by_key[_key(path)].append(path)

    def without_masks(self, photos: list[epath.Path]) -> list[epath.Path]:
        """Leaves out masks that lie among the photos. A lone file may be its own mask."""
        masks = Inputs(self.paths)
        return [path for path in photos if path not in masks] or photos

    def find(self, photo: epath.Path) -> epath.PathLike | None:
        if not self._is_folder:
            return self._masks
        found = self._by_key[_key(photo)] + self._by_key[_key(photo) + _ENDING]
        found = [path for path in found if path.name == photo.name] or found
        if not found:
            raise InputError(
                f"{photo} has no mask in {self._masks}: "
                f"expected {photo.stem}.png or {photo.stem}{_ENDING}.png"
            )
        if len(found) > 1:
            raise InputError(f"{photo} has several masks: {', '.join(p.name for p in found)}")
        return found[0]


def _key(path: epath.Path) -> str:
    # macOS and Windows spell the same name with other accents and capitals.
    return unicodedata.normalize("NFC", path.stem).casefold()
