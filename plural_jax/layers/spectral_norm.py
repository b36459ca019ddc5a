"""Spectral normalisation (Miyato et al., 2018) of a whole parameter tree at once.

It applies to the leaves named in `ROW_AXIS`, so the networks themselves know nothing of it.
"""

import collections

import jax
import jax.numpy as jnp
from flax import traverse_util
from jaxtyping import Array, Float

from plural_jax.method import Params

# As in PyTorch, a transposed convolution's matrix has a row for each *input* channel.
ROW_AXIS = {"kernel": 3, "up_kernel": 2}


def initial_vectors(params: Params) -> Params:
    """Returns a left singular vector for each kernel, already warmed up."""
    vectors = {
        path: jnp.ones(kernel.shape[ROW_AXIS[path[-1]]])
        for path, kernel in traverse_util.flatten_dict(params).items()
        if path[-1] in ROW_AXIS
    }
    return normalise(params, traverse_util.unflatten_dict(vectors), iterations=30)[1]


def normalise(params: Params, vectors: Params, iterations: int = 1) -> tuple[Params, Params]:
    """Divides each kernel by its largest singular value, and advances the power iteration."""
    leaves, us = traverse_util.flatten_dict(params), traverse_util.flatten_dict(vectors)
    alike = collections.defaultdict(list)
    for path in us:
        alike[leaves[path].shape, ROW_AXIS[path[-1]]].append(path)
    for (shape, axis), paths in alike.items():
        kernels = jnp.stack([leaves[path] for path in paths])
        matrices = jnp.moveaxis(kernels, axis + 1, -1).reshape(len(paths), -1, shape[axis])
        sigmas, advanced = _largest(matrices, jnp.stack([us[path] for path in paths]), iterations)
        for path, sigma, u in zip(paths, sigmas, advanced, strict=True):
            leaves[path], us[path] = leaves[path] / sigma, u
    return traverse_util.unflatten_dict(leaves), traverse_util.unflatten_dict(us)


def _largest(
    matrices: Float[Array, "n columns rows"], u: Float[Array, "n rows"], iterations: int
) -> tuple[Float[Array, "n"], Float[Array, "n rows"]]:
    fixed = jax.lax.stop_gradient(matrices)

    def right(u: Array) -> Array:
        return _unit((fixed * u[:, None]).sum(2))

    def left(matrices: Array, v: Array) -> Array:
        return (matrices * v[:, :, None]).sum(1)

    if iterations > 1:
        u = jax.lax.fori_loop(1, iterations, lambda _, u: _unit(left(fixed, right(u))), u)
    scaled = left(matrices, right(u))
    u = jax.lax.stop_gradient(_unit(scaled))
    return (u * scaled).sum(1), u


def _unit(vectors: Float[Array, "n d"]) -> Float[Array, "n d"]:
    return vectors / jnp.maximum(jnp.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
