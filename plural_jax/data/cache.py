"""Keeps decoded images in memory, so that a small data set is decoded once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np


class DecodedCache:
    """Fills up and then stays as it is: under shuffled epochs, evicting would gain nothing."""

    def __init__(self, megabytes: float) -> None:
        self._megabytes = megabytes
        self._free = megabytes * 2**20
        self._arrays: dict[Hashable, np.ndarray] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, decode: Callable[[], np.ndarray]) -> np.ndarray:
        """Returns `decode()`, which the caller must not change."""
        if key in self._arrays:
            return self._arrays[key]
        array = decode()
        with self._lock:
            if array.nbytes <= self._free and key not in self._arrays:
                self._free -= array.nbytes
                self._arrays[key] = array
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker process starts with an empty cache of its own.
        return DecodedCache, (self._megabytes,)
