"""A convolution's gradient for its kernel. XLA's own is several times too slow on a CPU."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from plural_jax.layers.primitives import xla_conv

_TILE_PIXELS = 512


def kernel_gradient(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    """The gradient of `correlate` for its kernel, given that for its output."""
    on_cpu = by_tiles if g.shape[1] * g.shape[2] >= 2 * _TILE_PIXELS else by_rows
    cpu, default = (
        functools.partial(form, size=size, stride=stride, padding=padding)
        for form in (on_cpu, by_xla)
    )
    return lax.platform_dependent(x, g, cpu=cpu, default=default)


def by_xla(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    kernel = jax.ShapeDtypeStruct((size, size, x.shape[-1], g.shape[-1]), x.dtype)
    forward = functools.partial(xla_conv, x, stride=stride, padding=[(padding, padding)] * 2)
    return jax.linear_transpose(forward, kernel)(g)[0]


def by_rows(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    """Convolves down the rows alone, so that the CPU's inner product runs along whole rows."""
    b, h, w, outputs = g.shape
    inputs, row_taps = x.shape[-1], -(-size // stride)
    height = (h + row_taps - 1) * stride
    edges = [(0, 0), (padding, height - padding - x.shape[1]), (padding, padding), (0, 0)]
    x = lax.pad(x, jnp.zeros((), x.dtype), [(*edge, 0) for edge in edges]).transpose(1, 3, 0, 2)
    shifts = [x[..., tap : tap + (w - 1) * stride + 1 : stride] for tap in range(size)]
    rows = jnp.stack(shifts, 1).reshape(1, height // stride, stride * size * inputs, b * w)
    taps = xla_conv(rows, g.swapaxes(0, 1).reshape(h, 1, b * w, outputs), 1, [(0, 0)] * 2)
    return taps.reshape(-1, size, inputs, outputs)[:size]


def by_tiles(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    """Multiplies out the patches of a few rows at a time, which stay in a core's cache."""
    b, h, w, outputs = g.shape
    rows = max(_TILE_PIXELS // w, 1)
    tiles, spare = -(-h // rows), -h % rows
    g = jnp.pad(g, [(0, 0), (0, spare), (0, 0), (0, 0)]).reshape(b * tiles, rows * w, outputs)
    x = jnp.pad(x, [(0, 0), (padding, padding + spare * stride), (padding, padding), (0, 0)])
    tall, wide = (rows - 1) * stride + 1, (w - 1) * stride + 1

    def add(total: Array, tile: tuple[Array, Array]) -> tuple[Array, None]:
        number, g = tile
        corner = lax.div(number, tiles), lax.rem(number, tiles) * rows * stride, 0, 0
        band = lax.dynamic_slice(x, corner, (1, tall + size - 1, *x.shape[2:]))
        taps = [
            lax.slice(
                band, (0, y, z, 0), (1, y + tall, z + wide, x.shape[3]), (1, stride, stride, 1)
            )
            for y, z in np.ndindex(size, size)
        ]
        patches = jnp.concatenate(taps, -1).reshape(rows * w, -1)
        # Without the barrier, XLA folds the transpose into a slower product.
        turned = lax.optimization_barrier(g.T)
        return total + jnp.dot(turned, patches, preferred_element_type=jnp.float32), None

    zeros = jnp.zeros((outputs, size * size * x.shape[3]))
    total, _ = lax.scan(add, zeros, (jnp.arange(len(g)), g))
    return total.T.reshape(size, size, -1, outputs).astype(x.dtype)
