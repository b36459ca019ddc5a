"""Samples on disk: <name>_00.png, <name>_01.png, ... and, if ranked, <name>_scores.json."""

import collections
import json
import math
import pathlib
import re
from collections.abc import Sequence

import numpy as np

from plural_jax.data import photos
from plural_jax.errors import InputError
from plural_jax.evaluation.cases import Case, Pixels

Drawn = tuple[Sequence[Pixels], Sequence[float] | None]

FOLDERS = ("samples", "inputs", "masks")


def save(case: Case, out: pathlib.Path) -> None:
    """Saves the samples, and the input and hole that another tool needs to do the same work."""
    pictures = {f"samples/{case.name}_{i:02d}": sample for i, sample in enumerate(case.samples)}
    pictures[f"inputs/{case.name}"] = case.source
    if case.hole is not None:
        pictures[f"masks/{case.name}"] = case.hole * np.uint8(255)
    for name, pixels in pictures.items():
        path = out / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photos.encode_png(pixels))
    if case.scores is not None:
        (out / f"samples/{case.name}_scores.json").write_text(json.dumps(list(case.scores)))


class SampleFolder:
    """Checks at once that every name has its samples, so that a long run does not fail late."""

    def __init__(self, folder: str, names: Sequence[str], most: int | None) -> None:
        self._folder = pathlib.Path(folder)
        if not self._folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        self._counts = collections.Counter[str]()
        lasts = collections.Counter[str]()
        for path in self._folder.rglob("*.png"):
            if match := re.fullmatch(
                r"(?s)(.*)_(\d{2,})\.png", path.relative_to(folder).as_posix()
            ):
                self._counts[match[1]] += 1
                lasts[match[1]] = max(lasts[match[1]], int(match[2]))
        for name in names:
            if self._counts[name] != lasts[name] + 1:
                paths = (self._path(name, index) for index in range(lasts[name] + 1))
                missing = next((path for path in paths if not path.exists()), name)
                raise InputError(f"{missing} is missing: samples are numbered from 00, with no gap")
        self._most = most
        self.counts = sorted({self._count(name) for name in names})
        unranked = [name for name in names if not self._scores_path(name).exists()]
        if 0 < len(unranked) < len(names):
            raise InputError(f"{self._scores_path(unranked[0])} is missing, but others have scores")
        self.ranked = not unranked
        self.size = photos.read_rgb(self._path(names[0], 0)).shape[:2]

    def read(self, name: str, size: tuple[int, int]) -> Drawn:
        samples = []
        for path in (self._path(name, index) for index in range(self._count(name))):
            samples.append(photos.read_rgb(path))
            height, width, _ = samples[-1].shape
            if (height, width) != size:
                raise InputError(
                    f"{path} is {width}×{height}, but images are scored at {size[1]}×{size[0]}"
                )
        return samples, self._read_scores(name)[: len(samples)] if self.ranked else None

    def _read_scores(self, name: str) -> list[float]:
        path, count = self._scores_path(name), self._counts[name]
        try:
            scores = json.loads(path.read_bytes())
            if (
                isinstance(scores, list)
                and len(scores) == count
                and all(map(math.isfinite, scores))
            ):
                return scores
        except (ValueError, TypeError):
            pass
        raise InputError(f"{path} must be a JSON list of {count} numbers, one for each sample")

    def _count(self, name: str) -> int:
        return min(self._counts[name], self._most or self._counts[name])

    def _path(self, name: str, index: int) -> pathlib.Path:
        return self._folder / f"{name}_{index:02d}.png"

    def _scores_path(self, name: str) -> pathlib.Path:
        return self._folder / f"{name}_scores.json"
