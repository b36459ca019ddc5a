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
    for paths in alike.values():
        matrices = [_matrix(leaves[path], ROW_AXIS[path[-1]]) for path in paths]
        stacked = jax.lax.stop_gradient((jnp.stack(matrices), jnp.stack([us[p] for p in paths])))
        found = _power_iteration(*stacked, iterations)
        for path, matrix, sigma, u, v in zip(paths, matrices, *found, strict=True):
            leaves[path], us[path] = leaves[path] / _singular_value(matrix, sigma, u, v), u
    return traverse_util.unflatten_dict(leaves), traverse_util.unflatten_dict(us)


def _matrix(kernel: Float[Array, "k k i o"], row_axis: int) -> Float[Array, "columns rows"]:
    return jnp.moveaxis(kernel, row_axis, -1).reshape(-1, kernel.shape[row_axis])


def _power_iteration(
    matrices: Float[Array, "n columns rows"], u: Float[Array, "n rows"], iterations: int
) -> tuple[Float[Array, "n"], Float[Array, "n rows"], Float[Array, "n columns"]]:
    def advance(u: Array) -> tuple[Array, Array, Array]:
        v = _unit(jnp.einsum("ncr,nr->nc", matrices, u, precision="highest"))
        scaled = jnp.einsum("nc,ncr->nr", v, matrices, precision="highest")
        return jnp.linalg.norm(scaled, axis=1), _unit(scaled), v

    if iterations > 1:
        u = jax.lax.fori_loop(1, iterations, lambda _, u: advance(u)[1], u)
    return advance(u)


@jax.custom_jvp
def _singular_value(
    matrix: Float[Array, "columns rows"],
    sigma: Float[Array, ""],
    u: Float[Array, "rows"],
    v: Float[Array, "columns"],
) -> Float[Array, ""]:
    """Gives σ the gradient u vᵀ, so that no gradient goes back through the stack."""
    return sigma


@_singular_value.defjvp
def _singular_value_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    _, sigma, u, v = primals
    return sigma, (tangents[0] * v[:, None] * u[None]).sum()


def _unit(vectors: Float[Array, "n d"]) -> Float[Array, "n d"]:
    return vectors / jnp.maximum(jnp.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
