"""The fields that every method has."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from plural_jax.errors import require, require_one_of
from plural_jax.optimiser import Optimiser
from plural_jax.runtime.devices import DTYPES

METHODS = ("picnet", "one_to_many")

_LEAST = {
    "seed": 0,
    "num_steps": 1,
    "batch_size": 1,
    "log_every": 1,
    "checkpoint_every": 1,
    "keep_checkpoints": 1,
    "validate_every": 1,
    "validation_examples": 1,
    "data.workers": 0,
    "data.cache_megabytes": 0,
}


def defaults() -> ConfigDict:
    config = ConfigDict()
    config.method = ""
    config.seed = 0
    config.num_steps = 100_000
    config.batch_size = 32  # over all devices and hosts
    config.dtype = "auto"
    config.init_from = ""  # a model file, a workdir, or "bundled"

    config.log_every = 100
    config.checkpoint_every = 1000
    config.keep_checkpoints = 3
    config.validate_every = 1000
    config.validation_examples = 64

    config.optimiser = section(Optimiser())

    config.data = data = ConfigDict()
    data.train = ""
    data.validation = ""  # if empty, validation runs on training images, and says so
    data.height = 256
    data.width = 256
    data.workers = 0  # processes that read examples; with 0, threads of the training process do
    data.cache_megabytes = 2048  # of decoded images, on each host
    return config


def section(instance: Any) -> ConfigDict:
    """Returns a dataclass's fields as a part of a config. `Class(**section)` is the way back."""
    return ConfigDict(dataclasses.asdict(instance))


def flatten(config: ConfigDict | Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns every value under its dotted name."""
    fields: dict[str, Any] = {}
    for name, value in config.items():
        if isinstance(value, ConfigDict | Mapping):
            fields |= flatten(value, f"{prefix}{name}.")
        else:
            fields[prefix + name] = value
    return fields


def check(config: ConfigDict) -> None:
    """Raises an InputError that names the first common field with a wrong value."""
    require_one_of("method", config.method, METHODS)
    require_one_of("dtype", config.dtype, DTYPES)
    fields = flatten(config)
    for name, least in _LEAST.items():
        require(fields[name] >= least, name, fields[name], f"{least} or more")
    for name in ("seed", "num_steps"):
        require(fields[name] < 2**31, name, fields[name], "below 2147483648")
