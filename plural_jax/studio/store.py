"""The pictures that tabs are working on, in bounded memory."""

import dataclasses
import secrets
import threading
from collections.abc import Sequence

import cachetools
from werkzeug.exceptions import Gone

from plural_jax.data.photos import Photo, Pixels
from plural_jax.studio.previews import WHOLE, Window

CAPACITY_BYTES = 2**30
# Whatever their size, so that a huge photo and its results fit, and tiny ones do not pile up.
_FEWEST_SETS, _MOST_SETS = 3, 256


@dataclasses.dataclass(frozen=True)
class Pictures:
    """An opened photo, or one request's results. `window` is the part that thumbnails show."""

    images: Sequence[Pixels]
    icc_profile: bytes | None
    nbytes: int
    window: Window = WHOLE

    def photo(self, index: int) -> Photo:
        return Photo(self.images[index], self.icc_profile)


class Store:
    """Keeps the most recently used sets, each under a token that only its tab is told."""

    def __init__(self, capacity: int) -> None:
        def weigh(pictures: Pictures) -> int:
            return min(max(pictures.nbytes, capacity // _MOST_SETS), capacity // _FEWEST_SETS)

        self._sets: cachetools.LRUCache[str, Pictures] = cachetools.LRUCache(capacity, weigh)
        self._lock = threading.Lock()

    def add(self, pictures: Pictures) -> str:
        token = secrets.token_hex(16)
        with self._lock:
            self._sets[token] = pictures
        return token

    def get(self, token: str, index: int) -> Pictures:
        with self._lock:
            pictures = self._sets.get(token)
        if pictures is None or index >= len(pictures.images):
            raise Gone("The studio no longer has that result. Undo, and choose again.")
        return pictures
