"""A prepared tensorflow-datasets set, read without TensorFlow and without going online."""

import dataclasses
import shlex
from typing import Any

import tensorflow_datasets as tfds
from etils import epath
from tensorflow_datasets.core import read_only_builder

from plural_jax.errors import InputError, require


@dataclasses.dataclass
class _EncodedImages:
    records: Any
    feature: str

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> bytes:
        return bytes(self.records[index][self.feature])


def open_prepared(name: str | epath.Path, field: str, split: str, feature: str) -> _EncodedImages:
    """Opens a split of a set, given its name or its version's folder."""
    try:
        # Unlike tfds.builder, these two never look a set up in the public bucket.
        if isinstance(name, str):
            builder = read_only_builder.builder_from_files(name)
        else:
            builder = tfds.builder_from_directory(name)
    except tfds.core.DatasetNotFoundError:
        raise InputError(
            f"{field}: {name} is not a folder, a file, or a set that tensorflow-datasets has "
            f"prepared.\n{_advice(name, field)}"
        ) from None

    info, array_record = builder.info, tfds.core.FileFormat.ARRAY_RECORD
    if array_record not in (info.file_format, *info.alternative_file_formats):
        raise InputError(
            f"{field}: {builder.data_dir} is not in the ArrayRecord format, so set TFDS_DATA_DIR "
            f"to a new folder.\n{_advice(builder.name, field)}"
        )
    images = [key for key, kind in info.features.items() if isinstance(kind, tfds.features.Image)]
    if not images:
        raise InputError(f"{field}: {name} holds no images")
    feature = feature or ("image" if "image" in images else images[0])
    if feature not in images:
        raise InputError(f"{field}: {name} has no image {feature!r}, only {', '.join(images)}")
    try:
        known = info.splits[split].num_examples > 0
    except (KeyError, ValueError, AssertionError):
        known = False
    require(known, f"{field}_split", split, f"a split of {name} ({', '.join(info.splits)})")
    # Left encoded, a JPEG can be decoded at a reduced size.
    decoders = {feature: tfds.decode.SkipDecoding()}
    return _EncodedImages(
        builder.as_data_source(split, decoders=decoders, file_format=array_record), feature
    )


def _advice(name: str | epath.Path, field: str) -> str:
    return (
        f"  To train on a folder of images:  --config.{field}=/path/to/folder\n"
        "  To prepare a stock set, once:    pip install tensorflow && "
        f"tfds build {shlex.quote(str(name))} --file_format=array_record\n"
        "  Some need a download first: imagenet2012 wants ILSVRC2012_img_train.tar and\n"
        "  ILSVRC2012_img_val.tar from image-net.org in ~/tensorflow_datasets/downloads/manual."
    )
