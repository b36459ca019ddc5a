"""How the images of a sample are stored: side by side in a strip, or in parallel sources."""

import dataclasses
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from etils import epath
from PIL import Image

from plural_jax.data import sources
from plural_jax.data.derived import Rgb
from plural_jax.data.photos import describe, find_images, read_rgb
from plural_jax.errors import InputError, require

_ASPECT_TOLERANCE = 0.03
# So many strips are measured before training; the rest, as they are read.
_MEASURED = 1000


@dataclasses.dataclass(frozen=True)
class Strips:
    source: sources.Source
    names: Sequence[str]
    aspect: float  # a panel's width over its height

    def __len__(self) -> int:
        return len(self.source)

    def read(self, index: int, min_side: int) -> list[Rgb]:
        item = self.source[index]
        strip = read_rgb(item)
        self._check(strip.shape[0], strip.shape[1], describe(item, f"record {index}"))
        return np.hsplit(strip, len(self.names))

    def measure(self) -> None:
        """Raises for a strip of the wrong shape, going by the headers of a sample of files."""
        if isinstance(self.source[0], str):
            sample = range(0, len(self), -(-len(self) // _MEASURED))
            with ThreadPoolExecutor() as pool:
                list(pool.map(self._measure, (str(self.source[index]) for index in sample)))

    def _measure(self, path: str) -> None:
        try:
            with epath.Path(path).open("rb") as file:
                width, height = Image.open(file).size
            if not self._fits(height, width):  # It may yet fit once EXIF has turned it.
                height, width, _ = read_rgb(path).shape
        except (OSError, ValueError, Image.DecompressionBombError):
            return  # The pipeline names and skips what is corrupt.
        self._check(height, width, path)

    def _fits(self, height: int, width: int) -> bool:
        # Dividing evenly is not enough: three square panels also split in two.
        count = len(self.names)
        error = width / (count * height * self.aspect) - 1
        return width % count == 0 and abs(error) < _ASPECT_TOLERANCE

    def _check(self, height: int, width: int, name: str) -> None:
        if not self._fits(height, width):
            count = len(self.names)
            raise InputError(
                f"{name} is {width}×{height}, but a strip of {count} panels "
                f"({'|'.join(self.names)}) at that height is "
                f"{count * round(height * self.aspect)} wide. Check model.generators and "
                "data.panels; set data.panel_aspect if the panels have another shape, or "
                "data.parts if they are in separate folders"
            )


@dataclasses.dataclass(frozen=True)
class Parallel:
    """One source for each panel, all in the same order."""

    parts: Sequence[sources.Source]
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.parts[0])

    def read(self, index: int, min_side: int) -> list[Rgb]:
        return [read_rgb(part[index], min_side) for part in self.parts]


def open_panels(
    spec: str, field: str, split: str, names: Sequence[str], parts: Sequence[str], aspect: float
) -> Strips | Parallel:
    """Opens the config's `field`. `parts` are the sub-folders or TFDS features for `names`."""
    root = epath.Path(spec).expanduser()
    if spec and field == "data.train" and (root / "train").is_dir():
        root = root / "train"  # pix2pix's layout: the folders beside it are held out.
        spec = os.fspath(root)
    one_each = f"one for each of data.panels ({','.join(names)})"
    require(len(parts) in (0, len(names)), "data.parts", ",".join(parts), one_each)

    if "," in spec and not root.exists():
        folders = [epath.Path(folder.strip()).expanduser() for folder in spec.split(",")]
        require(len(folders) == len(names), field, spec, f"a folder, or {one_each}")
    elif parts and sources.has_splits(spec):
        features = [sources.open_source(spec, field, split, feature=part) for part in parts]
        return Parallel(features, names)
    elif spec and (parts or (len(names) > 1 and any((root / name).is_dir() for name in names))):
        folders = [root / part for part in parts or names]
    elif len(names) == 1:
        return Parallel([sources.open_source(spec, field, split)], names)
    else:
        strips = Strips(sources.open_source(spec, field, split), names, aspect)
        strips.measure()
        return strips
    return Parallel(_matched(folders, field), names)


def _matched(folders: Sequence[epath.Path], field: str) -> list[sources.Source]:
    """Lines up the folders' files by their names, whatever their formats."""
    listings = [_by_stem(folder, field) for folder in folders]
    files = {stem: path for listing in listings for stem, path in listing.items()}
    for folder, listing in zip(folders, listings, strict=True):
        if lonely := sorted(files[stem] for stem in files.keys() - listing.keys()):
            others = f" (nor have {len(lonely) - 1} more files)" if len(lonely) > 1 else ""
            raise InputError(f"{field}: {lonely[0]} has no partner in {folder}{others}")
    return [[listing[stem] for stem in sorted(files)] for listing in listings]


def _by_stem(folder: epath.Path, field: str) -> dict[str, str]:
    if not folder.is_dir():
        raise InputError(f"{field}: there is no folder {folder}")
    listing: dict[str, str] = {}
    for path in find_images(folder):
        stem = os.fspath(path.relative_to(folder).with_suffix(""))
        if stem in listing:
            raise InputError(f"{field}: {listing[stem]} and {path} have the same name: keep one")
        listing[stem] = os.fspath(path)
    return listing
