"""Writing results safely, for one photo or a folder of them."""

import collections
import os
import sys
from collections.abc import Callable, Iterable, Mapping

from etils import epath
from tqdm import tqdm

from plural_jax.data.photos import find_images
from plural_jax.errors import InputError


class Inputs:
    """Files that must not be overwritten, under whatever name or link they are reached."""

    def __init__(self, sources: Iterable[object]) -> None:
        """Ignores sources that are not paths."""
        self._identities = {_identity(s) for s in sources if isinstance(s, str | os.PathLike)}

    def __contains__(self, path: epath.PathLike) -> bool:
        return _identity(path) in self._identities

    def protect(self, outputs: Iterable[epath.PathLike]) -> None:
        for path in outputs:
            if path in self:
                raise InputError(f"writing {path} would overwrite an input: choose another output")


def _identity(path: epath.PathLike) -> object:
    if not os.path.exists(path):
        return os.fspath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def write_file(path: epath.PathLike, data: bytes) -> None:
    """Writes all of `data` or, on failure, leaves any earlier file as it was."""
    path = epath.Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder: name the file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def report(message: str) -> None:
    """Prints to stderr, which, unlike stdout, can show any file name in any locale."""
    tqdm.write(message, file=sys.stderr)


def list_photos(source: epath.PathLike) -> list[epath.Path]:
    """Returns one photo, or those directly inside a folder."""
    source = epath.Path(source)
    if not source.exists():
        raise InputError(f"{source} does not exist")
    paths = find_images(source, recursive=False) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"{source} holds no JPEG, PNG, WebP or TIFF files")
    return paths


def output_stems(paths: Iterable[epath.Path]) -> dict[epath.Path, str]:
    """Names each photo's results. Photos that share a stem keep their suffixes, to stay apart."""
    paths = list(paths)
    counts = collections.Counter(path.stem.casefold() for path in paths)
    return {path: path.stem if counts[path.stem.casefold()] == 1 else path.name for path in paths}


def for_each_photo(
    stems: Mapping[epath.Path, str], process: Callable[[epath.Path, str], object]
) -> int:
    """Calls `process(path, stem)` on each, going on past bad files. Returns how many failed."""
    if len(stems) == 1:
        process(*next(iter(stems.items())))
        return 0
    failures = 0
    for path, stem in tqdm(stems.items(), unit="photo"):
        try:
            process(path, stem)
        except (InputError, OSError) as error:
            failures += 1
            about = "" if path.name in str(error) else f"{path}: "
            report(f"plural-jax: {about}{error}")
    if failures:
        report(f"plural-jax: {failures} of {len(stems)} photos failed")
    return failures
