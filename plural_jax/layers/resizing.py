"""Pooling, and PyTorch's bilinear resize."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


def average_pool(x: Float[Array, "b h w c"]) -> Float[Array, "b h/2 w/2 c"]:
    b, h, w, c = x.shape
    # As a reduction, it takes up to three times as long on a CPU.
    top, bottom = jnp.unstack(x.astype(jnp.float32).reshape(b, h // 2, 2, w // 2, 2 * c), axis=2)
    left, right = jnp.split(top + bottom, 2, -1)
    return ((left + right) / 4).astype(x.dtype)


def resize(x: Float[Array, "b h w c"], size: tuple[int, ...]) -> Float[Array, "b h2 w2 c"]:
    """Bilinear, with aligned corners and no antialiasing."""
    for axis, length in enumerate(size, start=1):
        if length == x.shape[axis]:
            continue
        place = np.linspace(0, x.shape[axis] - 1, length)
        low, high = (jnp.take(x, end(place).astype(int), axis) for end in (np.floor, np.ceil))
        share = np.expand_dims(place % 1, [a for a in range(4) if a != axis]).astype(x.dtype)
        x = low + share * (high - low)
    return x
