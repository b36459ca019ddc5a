"""A model as one safetensors file, which holds data and never code."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from etils import epath

from plural_jax.errors import InputError, require_one_of
from plural_jax.inference.files import write_file

FORMAT = "plural-jax"
FORMAT_VERSION = 1
METHODS = ("picnet", "one_to_many")
DTYPES = ("float32", "float16")
# The safetensors format's own limit.
_MAX_HEADER_BYTES = 100_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class ModelFile:
    """`architecture` holds the fields of the method's `Architecture`; `size` is (height, width)."""

    method: str
    architecture: dict[str, Any]
    size: tuple[int, int]
    weights: dict[str, Any] = dataclasses.field(repr=False)


def write_model_file(path: epath.PathLike, model: ModelFile, dtype: Any = "float32") -> None:
    """Writes `model` with its floats as `dtype`. A failure leaves any earlier file as it was."""
    dtype = np.dtype(dtype).name
    require_one_of("dtype", dtype, DTYPES)
    tensors = {}
    for name, weight in flatten(model.weights):
        with np.errstate(over="ignore"):
            tensors[name] = np.asarray(weight, dtype, order="C")
        if not np.isfinite(tensors[name]).all():
            raise InputError(f"the weight {name} is not finite in {dtype}")
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "method": model.method,
        "architecture": json.dumps(model.architecture, sort_keys=True),
        "size": json.dumps([int(side) for side in model.size]),
    }
    write_file(path, safetensors.numpy.save(tensors, metadata))


def read_model_file(path: epath.PathLike) -> ModelFile:
    """Reads a model file, with its weights as float32."""
    path = epath.Path(path)
    if not path.exists():
        raise InputError(f"there is no model at {path}")
    metadata = _read_metadata(path)
    try:
        if (version := int(metadata["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, newer than the {FORMAT_VERSION} that this "
                "release reads: upgrade plural-jax"
            )
        require_one_of(f"the method of {path}", metadata["method"], METHODS)
        height, width = map(int, json.loads(metadata["size"]))
        architecture = dict(json.loads(metadata["architecture"]))
        weights = _nest(safetensors.numpy.load(path.read_bytes()))
    except InputError:
        raise
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is truncated or damaged ({error})") from None
    return ModelFile(metadata["method"], architecture, (height, width), weights)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each leaf under its name in a model file."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}/")
        else:
            yield f"{prefix}{key}", value


def _nest(tensors: Mapping[str, np.ndarray]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, tensor in sorted(tensors.items()):
        if not np.isfinite(tensor).all():
            raise ValueError(f"{name} is not finite")
        *parents, leaf = name.split("/")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[leaf] = tensor.astype(np.float32, copy=False)
    return tree


def _read_metadata(path: epath.Path) -> dict[str, str]:
    # The library gives metadata only for local files, and `path` may be remote.
    with path.open("rb") as file:
        start = file.read(9)
        length = int.from_bytes(start[:8], "little")  # type: ignore[arg-type]
        if start[8:] != b"{" or length > _MAX_HEADER_BYTES:
            hint = "; convert PyTorch checkpoints with `plural-jax import`"
            raise InputError(
                f"{path} is not a plural-jax model file{hint * (path.suffix in ('.pth', '.pt'))}"
            )
        file.seek(8)
        try:
            metadata = json.loads(file.read(length)).get("__metadata__")
        except ValueError:
            raise InputError(f"{path} is truncated or damaged (its header is incomplete)") from None
    if not isinstance(metadata, dict) or metadata.get("format") != FORMAT:
        raise InputError(f"{path} holds another program's weights, not a plural-jax model")
    return metadata
