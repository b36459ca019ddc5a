"""The parameters' first values, as the released code or the paper has them."""

import itertools
import math

import jax
import jax.numpy as jnp
from flax import traverse_util
from jax.scipy.special import ndtri
from jaxtyping import Array, Float, PRNGKeyArray

from plural_jax.method import Params

ORTHOGONAL_GAIN = 0.02


def initialise(shapes: Params, key: PRNGKeyArray, scheme: str) -> Params:
    leaves = traverse_util.flatten_dict(shapes)
    ends = list(itertools.accumulate(leaf.size for leaf in leaves.values()))
    # One draw for all: a draw for each of 400 tensors takes far longer to compile.
    noise = jnp.split(jax.random.uniform(key, (ends[-1],), minval=-1), ends[:-1])
    params = {}
    for (path, leaf), uniform in zip(leaves.items(), noise, strict=True):
        layer = {other[-1]: leaves[other].shape for other in leaves if other[:-1] == path[:-1]}
        params[path] = _first_value(path[-1], layer, uniform.reshape(leaf.shape), scheme)
    return traverse_util.unflatten_dict(params)


def _first_value(
    name: str, layer: dict[str, tuple[int, ...]], uniform: Float[Array, "*shape"], scheme: str
) -> Float[Array, "*shape"]:
    kind = next((sibling for sibling in layer if sibling.endswith("kernel")), None)
    if kind is None:  # a norm, or an attention gain
        return jnp.full_like(uniform, name == "scale")
    if scheme == "orthogonal" or kind == "plain_kernel":
        if name == "bias":
            return jnp.zeros_like(uniform)
        if kind == "up_kernel":
            return _orthogonal(uniform.swapaxes(2, 3)).swapaxes(2, 3)
        return _orthogonal(uniform)
    height, width, inputs, outputs = layer[kind]
    # PyTorch counts a transposed convolution's fan-in over its outputs.
    return uniform / math.sqrt(height * width * (outputs if kind == "up_kernel" else inputs))


def _orthogonal(uniform: Float[Array, "k k columns rows"]) -> Float[Array, "k k columns rows"]:
    normal = ndtri(jnp.clip((uniform + 1) / 2, 1e-7, 1 - 1e-7)).reshape(-1, uniform.shape[-1])
    wide = normal.shape[0] < normal.shape[1]
    q, r = jnp.linalg.qr(normal.T if wide else normal)
    q *= jnp.sign(jnp.diag(r))[None]
    return ORTHOGONAL_GAIN * (q.T if wide else q).reshape(uniform.shape)
