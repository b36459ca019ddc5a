"""Where images come from: a folder, a list of paths, tensorflow-datasets, or scikit-image."""

import importlib.resources
import json
import logging
import os
import re
from typing import Protocol

from etils import epath

from plural_jax.data import photos
from plural_jax.errors import InputError

SAMPLES = "scikit-image"
# The everyday colour photos that come inside its wheel; its others are downloads.
_SAMPLE_FILES = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")

_TFDS_NAME = re.compile(r"[a-z]\w*(/[\w.-]+)?(:[\d.*]+)?")
# A path, perhaps in quotes, and perhaps before a label or other columns.
_LISTED_PATH = re.compile(
    rf"""["']?(.+?(?:{"|".join(map(re.escape, photos.SUFFIXES))}))(?:\s*(?:$|["',;|\t])|\s+\d+$)""",
    re.IGNORECASE,
)

_log = logging.getLogger(__name__)


class Source(Protocol):
    """Images in a fixed order, each a path or a file's bytes."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> str | bytes: ...


def open_source(spec: str, field: str, split: str = "train", feature: str = "") -> Source:
    """Opens the value of the config's `field`. `split` and `feature` are for TFDS alone."""
    if not spec:
        raise InputError(
            f"{field} is not set: pass --config.{field}= a folder of images, a text file of paths "
            "or a tensorflow-datasets name"
        )
    if spec == SAMPLES:
        folder = importlib.resources.files("skimage") / "data"
        return [str(folder / name) for name in _SAMPLE_FILES]
    path = epath.Path(spec).expanduser()
    if has_splits(spec):
        from plural_jax.data.tfds_source import open_prepared  # TFDS is slow to import.

        return open_prepared(path if path.exists() else spec, field, split, feature)
    if not path.exists():
        raise InputError(f"{field}: there is no folder or file {spec}")
    files = list(map(os.fspath, photos.find_images(path))) if path.is_dir() else _listed(path)
    if not files:
        raise InputError(f"{field}: {spec} holds no images ({' '.join(photos.SUFFIXES)})")
    return files


def has_splits(spec: str) -> bool:
    """Says whether `spec` is for tensorflow-datasets: a set's name, or its version's folder."""
    path = epath.Path(spec).expanduser()
    if path.exists():
        return (path / "dataset_info.json").exists()
    return bool(_TFDS_NAME.fullmatch(spec))


def _listed(file: epath.Path) -> list[str]:
    """Reads one path a line. Relative paths start at the list, or else at the current folder."""
    if file.suffix.lower() in photos.SUFFIXES:
        return [os.fspath(file)]
    if file.suffix.lower() in (".zip", ".tar", ".gz", ".tgz"):
        raise InputError(f"{file} is an archive: unpack it, and give the folder")
    raw = file.read_bytes()
    paths, others = [], []
    for line in raw.decode(json.detect_encoding(raw), "replace").replace("\\", "/").splitlines():
        line = line.strip()
        if line.startswith("#") or not line.strip("\"',;"):
            continue
        if match := _LISTED_PATH.match(line):
            paths.append(match[1])
        else:
            others.append(line)
    if paths and others:
        _log.warning("%s: %d lines name no image, such as %r", file, len(others), others[0][:80])

    def found(folder: str) -> int:
        sample = paths[:: len(paths) // 8 + 1]
        return sum(epath.Path(_within(folder, path)).exists() for path in sample)

    folder = max((os.fspath(file.parent), os.curdir), key=found)
    return [_within(folder, path) for path in paths]


def _within(folder: str, path: str) -> str:
    return path if "://" in path else os.path.join(folder, os.path.expanduser(path))
