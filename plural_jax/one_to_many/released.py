"""Converts a generator checkpoint of PyTorch pix2pix."""

from collections.abc import Mapping

import numpy as np
from flax import traverse_util

from plural_jax.errors import InputError
from plural_jax.method import Params
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.networks import weight_shapes

SUPPORTED = "only RGB U-Nets with batch norm (unet_128, unet_256) can be imported"
_LEAF_NAMES = {
    "kernel": "weight",
    "scale": "weight",
    "bias": "bias",
    "mean": "running_mean",
    "variance": "running_var",
}


def convert(networks: Mapping[str, Mapping[str, np.ndarray]]) -> tuple[Architecture, Params]:
    """Returns a one-generator model from networks["G"]; a model holds no discriminator."""
    tensors = {
        name: tensor
        for name, tensor in networks["G"].items()
        if not name.endswith(".num_batches_tracked")  # a counter that older checkpoints lack
    }
    architecture = _architecture(tensors)
    weights = {}
    for path, expected in traverse_util.flatten_dict(weight_shapes(architecture)).items():
        name = _released_name(path, architecture.depth)
        if name not in tensors:
            raise InputError(f"the pix2pix generator lacks {name}: {SUPPORTED}")
        tensor = np.asarray(tensors.pop(name), np.float32)
        shape = tensor.shape
        if tensor.ndim == 4:
            tensor = tensor.transpose(2, 3, 1, 0)
        if tensor.shape != expected.shape:
            raise InputError(f"the pix2pix generator's {name} has shape {shape}: {SUPPORTED}")
        weights[path] = np.ascontiguousarray(tensor)
    if tensors:
        raise InputError(f"the pix2pix generator has an unused key, {min(tensors)}: {SUPPORTED}")
    return architecture, traverse_util.unflatten_dict(weights)


def _architecture(tensors: Mapping[str, np.ndarray]) -> Architecture:
    first = tensors.get("model.model.0.weight")
    if first is None or first.ndim != 4:
        raise InputError(f"the pix2pix generator lacks a kernel model.model.0.weight: {SUPPORTED}")
    depth = max(name.split(".").count("model") for name in tensors) - 1
    dropout_layers = ",".join(map(str, range(2, depth - 3)))
    return Architecture(generators=1, width=len(first), depth=depth, dropout_layers=dropout_layers)


def _released_name(path: tuple[str, ...], depth: int) -> str:
    """Each level is a Sequential that holds the next; these are the layers' places in it."""
    _, half, level_name, *rest = path
    level = int(level_name.removeprefix("level_"))
    if level == 0:
        block, down, up = "model.model", 0, 3
    else:
        block = "model.model.1.model" + ".3.model" * (level - 1)
        down, up = 1, 3 if level == depth - 1 else 5
    place = (down if half == "encoder_0" else up) + (rest[0] == "norm")
    return f"{block}.{place}.{_LEAF_NAMES[rest[-1]]}"
