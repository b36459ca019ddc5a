"""Batches, through grain. The stream depends on the seed alone, so it needs no saved state."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

import cv2
import numpy as np

from plural_jax.errors import InputError

Example = dict[str, np.ndarray]

_PROBED = 64
_ATTEMPTS = 100
_MOST_THREADS = 16

_log = logging.getLogger(__name__)


class Examples(Protocol):
    """A data set. It is read from several threads, and pickled for worker processes."""

    def __len__(self) -> int: ...

    def load(self, index: int, rng: np.random.Generator) -> Example:
        """Returns arrays of fixed shapes, or raises an InputError that names a bad file."""


def check_readable(count: int, read: Callable[[int], Any], name: str) -> None:
    """Raises unless at least half of an even sample of `read(0)` to `read(count - 1)` succeeds."""
    if not count:
        raise InputError(f"{name} holds no images")
    sample = _spread(count, _PROBED)
    good, errors = 0, []
    for index in sample:
        try:
            read(index)
            good += 1
        except InputError as error:
            errors.append(error)
        if 2 * good >= len(sample):
            return
    raise InputError(
        f"{name} is mostly unreadable: {len(errors)} of the {len(sample)} files tried. {errors[0]}"
    )


def training_batches(
    examples: Examples,
    batch_size: int,
    seed: int,
    *,
    start: int = 0,
    process: int = 0,
    processes: int = 1,
    workers: int = 0,
) -> Generator[Example, None, None]:
    """Yields one process's share of each global batch, from example `start` of the stream on."""
    import grain  # It imports JAX, which the rest of this package does without.

    order = grain.MapDataset.range(len(examples)).seed(seed).shuffle().repeat()
    stream = order.random_map(_SkippingLoader(examples))[start + process :: processes]
    places = np.arange(process, batch_size, processes, dtype=np.int32)
    batches = stream.batch(len(places), drop_remainder=True, batch_fn=_Stack(places))
    threads = 2 if workers else min(cv2.getNumberOfCPUs(), _MOST_THREADS)
    ahead = batches.to_iter_dataset(grain.ReadOptions(threads, prefetch_buffer_size=threads))
    if workers:
        ahead = ahead.mp_prefetch(grain.MultiprocessingOptions(workers, per_worker_buffer_size=2))
    with contextlib.closing(iter(ahead)) as iterator:
        yield from iterator


def validation_batches(
    examples: Examples, count: int, batch_size: int
) -> Iterator[tuple[Example, int]]:
    """Yields the same `count` examples every time, in padded batches, each with its true size."""
    load = _SkippingLoader(examples)
    indices = _spread(len(examples), count)
    for first in range(0, len(indices), batch_size):
        chosen = [load(i, np.random.default_rng(i)) for i in indices[first : first + batch_size]]
        padded = chosen + chosen[-1:] * (batch_size - len(chosen))
        yield _Stack(np.arange(first, first + batch_size, dtype=np.int32))(padded), len(chosen)


def _spread(length: int, count: int) -> list[int]:
    """Returns up to `count` indices from all over a data set, whose folders may be classes."""
    return sorted(np.random.default_rng(0).choice(length, min(count, length), False).tolist())


@dataclasses.dataclass
class _SkippingLoader:
    """Replaces an unreadable example by a random one, which leaves the rest of the stream alone."""

    examples: Examples
    named: set[str] = dataclasses.field(default_factory=set)

    def __call__(self, index: int, rng: np.random.Generator) -> Example:
        for _ in range(_ATTEMPTS):
            try:
                return self.examples.load(index, rng)
            except InputError as error:
                reason = str(error)
            if reason not in self.named:
                self.named.add(reason)
                _log.warning("Skipping %s", reason)
            index = int(rng.integers(len(self.examples)))
        raise InputError(f"{_ATTEMPTS} examples in a row were unreadable. The last: {reason}")


@dataclasses.dataclass
class _Stack:
    places: np.ndarray

    def __call__(self, examples: Any) -> Example:
        batch = {name: np.stack([example[name] for example in examples]) for name in examples[0]}
        return batch | {"index": self.places}
