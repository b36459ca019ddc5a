"""The names and layouts of the authors' PyTorch checkpoints."""

import re
from collections.abc import Mapping

import jax
import numpy as np
from flax import traverse_util
from jaxtyping import Float

from plural_jax.errors import InputError
from plural_jax.layers import spectral_norm
from plural_jax.method import Params
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.networks import weight_shapes

StateDict = Mapping[str, np.ndarray]

NETWORKS = {"E": "encoder", "G": "decoder", "D": "critic"}
# Applied in turn to one of our paths, these give its name in a checkpoint.
_RENAMES = {
    r"^stem": "block0",
    r"^down_": "encoder",
    r"^prior_block_": "infer_prior",
    r"^(prior|posterior)_head": r"\1",
    r"^latent": "generator",
    r"^up_": "decoder",
    r"^rgb_": "out",
    r"^last": "block1",
    r"^score": "conv",
    r"merge": "model",
    r"gamma_short": "gamma",
    r"gamma_long": "alpha",
    r"query": "query_conv",
    r"norm1": "model.0",
    r"norm2": "model.3",
    r"(scale|plain_kernel)$": "weight",
    r"(up_)?kernel$": "module.weight_bar",
    r"((^|\.)(conv\d?|bypass))\.bias$": r"\1.module.bias",
}
# PyTorch lists each block's layers a second time, by their place in a Sequential.
_ALIAS = re.compile(r"(.+)\.(model|shortcut)\.\d+\.module\.(bias|weight_(u|v|bar))")
# The discriminators save the long-term half of their attention, and never run it.
_IDLE = re.compile(r"attn2\.(alpha|model\.(conv1|conv2|bypass)\.module\.(bias|weight_(u|v|bar)))")
_FROM_TORCH = {"kernel": (2, 3, 1, 0), "plain_kernel": (2, 3, 1, 0), "up_kernel": (2, 3, 0, 1)}


def convert(state_dicts: Mapping[str, StateDict]) -> tuple[Architecture, Params]:
    """Returns a model file's architecture and weights, given those of "E", "G" and "D"."""
    for network in NETWORKS:
        if network not in state_dicts:
            raise InputError(f"the checkpoint has no network {network}")
    blocks = {name.split(".")[0] for name in state_dicts["E"] if name.startswith("infer_prior")}
    architecture = Architecture(prior_blocks=len(blocks))
    params, vectors = {}, {}
    for network, ours in NETWORKS.items():
        params[ours], vectors[ours] = read_network(network, state_dicts[network], architecture)
    # The released code, too, iterates once before it uses a kernel.
    return architecture, jax.device_get(jax.jit(spectral_norm.normalise)(params, vectors)[0])


def read_network(
    network: str, tensors: StateDict, architecture: Architecture
) -> tuple[Params, Params]:
    """Returns one network's raw parameters and the vectors of its power iteration."""
    used = set()

    def take(name: str, shape: tuple[int, ...]) -> Float[np.ndarray, "*shape"]:
        if name not in tensors:
            raise InputError(f"network {network} lacks the key {name}")
        if tensors[name].shape != shape:
            found = tensors[name].shape
            raise InputError(f"{name} in network {network} has shape {found}, not {shape}")
        used.add(name)
        return np.asarray(tensors[name], np.float32)

    params, vectors = {}, {}
    shapes = weight_shapes(architecture)[NETWORKS[network]]
    for path, leaf in traverse_util.flatten_dict(shapes).items():
        name = checkpoint_name(network, path)
        if order := _FROM_TORCH.get(path[-1]):
            shape = tuple(leaf.shape[axis] for axis in np.argsort(order))
            params[path] = take(name, shape).transpose(order)
        else:
            params[path] = take(name, leaf.shape or (1,)).reshape(leaf.shape)
        if path[-1] in spectral_norm.ROW_AXIS:
            vectors[path] = take(name.removesuffix("bar") + "u", shape[:1])
            take(name.removesuffix("bar") + "v", (leaf.size // shape[0],))
    idle = {name for name in tensors if network == "D" and _IDLE.fullmatch(name)}
    blocks = {name.rsplit(".", 3)[0] for name in used | idle}
    for name in sorted(tensors.keys() - used - idle):
        alias = _ALIAS.fullmatch(name)
        if not (alias and alias[1] in blocks):
            raise InputError(f"network {network} has a key that PICNet does not use: {name}")
    return traverse_util.unflatten_dict(params), traverse_util.unflatten_dict(vectors)


def checkpoint_name(network: str, path: tuple[str, ...]) -> str:
    name = ".".join(path).replace("attention", "attn1" if network == "G" else "attn2")
    for pattern, replacement in _RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name
