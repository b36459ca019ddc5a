"""Instance normalisation joined to its LeakyReLU."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

EPSILON = 1e-5


@functools.partial(jax.custom_vjp, nondiff_argnums=(3,))
def norm_and_activate(
    x: Float[Array, "b h w c"], scale: Float[Array, "c"], bias: Float[Array, "c"], slope: float
) -> Float[Array, "b h w c"]:
    """Statistics are float32. The gradient keeps no tensor but the input and the output."""
    return _forward(x, scale, bias, slope)[0]


def _forward(x: Array, scale: Array, bias: Array, slope: float) -> tuple[Array, tuple]:
    scale, bias = scale.reshape(1, 1, 1, -1), bias.reshape(1, 1, 1, -1)
    mean = x.mean((1, 2), jnp.float32, keepdims=True)
    inverse_std = jax.lax.rsqrt(jnp.square(x - mean).mean((1, 2), keepdims=True) + EPSILON)
    y = jax.nn.leaky_relu((x - mean) * (inverse_std * scale) + bias, slope).astype(x.dtype)
    return y, (x, y, mean, inverse_std, scale)


def _backward(slope: float, saved: tuple, g: Array) -> tuple[Array, Array, Array]:
    x, y, mean, inverse_std, scale = saved
    g = jnp.where(y >= 0, g, slope * g).astype(jnp.float32)
    normal = (x - mean) * inverse_std
    d_bias, d_scale = (t.sum((1, 2), keepdims=True) for t in (g, g * normal))
    dx = (g - (d_bias + normal * d_scale) / (x.shape[1] * x.shape[2])) * (inverse_std * scale)
    return dx.astype(x.dtype), d_scale.sum((0, 1, 2)), d_bias.sum((0, 1, 2))


norm_and_activate.defvjp(_forward, _backward)
