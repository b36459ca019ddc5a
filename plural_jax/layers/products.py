"""Attention's einsum, with a gradient that never transposes the large map."""

import functools

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import DTypeLike
from jaxtyping import Array, Float


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def product(
    a: Float[Array, "b i j"], b: Float[Array, "b j k"], dtype: DTypeLike
) -> Float[Array, "b i k"]:
    return jnp.einsum("bij,bjk->bik", a, b, preferred_element_type=dtype)


def _backward(dtype: DTypeLike, saved: tuple, g: Array) -> tuple[Array, Array]:
    a, b = saved
    g = g.astype(a.dtype)
    plain = functools.partial(jnp.einsum, "bij,bik->bjk")
    db = lax.platform_dependent(a, g, cpu=_turning_the_smaller, default=plain)
    return jnp.einsum("bik,bjk->bij", g, b), db


def _turning_the_smaller(a: Float[Array, "b i j"], g: Float[Array, "b i k"]) -> Array:
    # Without the barriers, XLA folds the transposes into a slower product.
    if a.size > g.size:
        return lax.optimization_barrier(_turning_the_smaller(g, a)).mT
    return lax.optimization_barrier(a.mT) @ g


product.defvjp(lambda a, b, dtype: (product(a, b, dtype), (a, b)), _backward)
