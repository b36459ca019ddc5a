"""The U-Net's 4×4 stride-2 convolution and its transpose, which share a kernel layout.

Near the bottleneck a kernel is far larger than its input, and the cost is in moving it. There
both are plain matrix products, which read the kernel and write its gradient where they lie.
"""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.layers.convolutions import conv, upconv


def halve(
    x: Float[Array, "b 2*h 2*w fine"], kernel: Float[Array, "4 4 fine coarse"]
) -> Float[Array, "b h w coarse"]:
    if not _outweighs(kernel, math.prod(x.shape[:3]) // 4):
        return conv(x, kernel, stride=2, padding=1)
    patches = _patches(x)
    product = jax.lax.collapse(patches, 0, 3) @ _matrix(kernel, x)
    return product.reshape(*patches.shape[:3], -1)


def double(
    x: Float[Array, "b h w coarse"], kernel: Float[Array, "4 4 fine coarse"]
) -> Float[Array, "b 2*h 2*w fine"]:
    b, h, w, _ = x.shape
    if not _outweighs(kernel, b * h * w):
        return upconv(x, kernel.swapaxes(2, 3))
    patches = (_matrix(kernel, x) @ jax.lax.collapse(x, 0, 3).T).T
    image = jax.ShapeDtypeStruct((b, 2 * h, 2 * w, kernel.shape[2]), x.dtype)
    return jax.linear_transpose(_patches, image)(patches.reshape(b, h, w, -1))[0]


def _outweighs(kernel: Float[Array, "4 4 fine coarse"], coarse_pixels: int) -> bool:
    """Says whether the kernel is at least as large as the patches that it would multiply."""
    return coarse_pixels <= kernel.shape[3]


def _matrix(kernel: Float[Array, "4 4 fine coarse"], like: Array) -> Float[Array, "16*fine coarse"]:
    return jax.lax.collapse(kernel, 0, 3).astype(like.dtype)


def _patches(x: Float[Array, "b 2*h 2*w c"]) -> Float[Array, "b h w 16*c"]:
    b, h, w = len(x), x.shape[1] // 2, x.shape[2] // 2
    cells = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))).reshape(b, h + 1, 2, w + 1, -1)
    rows = jnp.concatenate([cells[:, :-1], cells[:, 1:]], 2).swapaxes(2, 3)
    return jnp.concatenate([rows[:, :, :-1], rows[:, :, 1:]], -1).reshape(b, h, w, -1)
