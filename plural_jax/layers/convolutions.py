"""PyTorch's convolutions, in faster forms that change no value. All compute in the input's type."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from plural_jax.layers import packing, primitives
from plural_jax.layers.kernel_gradients import kernel_gradient


@functools.partial(jax.jit, static_argnames=("stride", "padding"))
def conv(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"], stride: int = 1, padding: int = 0
) -> Float[Array, "b h2 w2 o"]:
    """Convolves at stride 1, or at stride 2 with a 4×4 kernel and some padding."""
    return _conv(x, kernel.astype(x.dtype), stride, padding)


@jax.jit
def upconv(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"]
) -> Float[Array, "b 2*h 2*w o"]:
    """The stride-2, padding-1 transposed convolution that doubles the size, for k = 3 or 4."""
    return _upconv(x, kernel.astype(x.dtype))


def pooled_conv(
    x: Float[Array, "b h w i"], kernel: Float[Array, "3 3 i o"]
) -> Float[Array, "b h/2 w/2 o"]:
    """A padded convolution and then a 2×2 average pool."""
    return conv(x, packing.pooled_kernel(kernel), stride=2, padding=1)


def stem_convs(
    x: Float[Array, "b h w i"],
    first: Float[Array, "3 3 i c"],
    bias: Float[Array, "c"],
    second: Float[Array, "3 3 c o"],
    slope: float,
) -> Float[Array, "b h/2 w/2 o"]:
    """Convolves, adds the bias, activates and does `pooled_conv`, packed in between.

    The cells start one pixel outside the image, so they hold the second convolution's padding.
    """
    hidden = conv(x, packing.packing_kernel(first), stride=2, padding=2)
    hidden = jax.nn.leaky_relu(add_bias(hidden, jnp.tile(bias, 4)), slope)
    row_in_cell, column_in_cell = np.divmod(np.arange(4).repeat(len(bias)), 2)
    rows = 2 * np.arange(hidden.shape[1]).reshape(1, -1, 1, 1) + row_in_cell - 1
    columns = 2 * np.arange(hidden.shape[2]).reshape(1, 1, -1, 1) + column_in_cell - 1
    for places, length in ((rows, x.shape[1]), (columns, x.shape[2])):
        hidden *= ((places >= 0) & (places < length)).astype(hidden.dtype)
    return conv(hidden, packing.kernel_for_packed(packing.pooled_kernel(second)))


def reflected_conv(
    x: Float[Array, "b h w i"], kernel: Float[Array, "3 3 i o"]
) -> Float[Array, "b h w o"]:
    """A reflection-padded convolution to very few channels: one product, then nine shifted adds."""
    taps = conv(x, jnp.moveaxis(kernel, 2, 0).reshape(1, 1, x.shape[-1], -1))
    return _add_shifted(_add_shifted(taps, axis=1), axis=2)


def _add_shifted(taps: Float[Array, "b h w 3*c"], axis: int) -> Float[Array, "b h w c"]:
    """Sums each place's own middle tap, the first of the place before and the last of the next."""
    first, middle, last = jnp.split(taps, 3, -1)
    part = functools.partial(jax.lax.slice_in_dim, axis=axis)
    before = jnp.concatenate([part(first, 1, 2), part(first, 0, -1)], axis)
    after = jnp.concatenate([part(last, 1, None), part(last, -2, -1)], axis)
    return before + middle + after


def add_bias(x: Float[Array, "b h w c"], bias: Float[Array, "c"]) -> Float[Array, "b h w c"]:
    return x + bias.astype(x.dtype).reshape(1, 1, 1, -1)


_conv = jax.custom_vjp(primitives.correlate, nondiff_argnums=(2, 3))


def _conv_forward(x: Array, kernel: Array, stride: int, padding: int) -> tuple[Array, tuple]:
    return primitives.correlate(x, kernel, stride, padding), (x, kernel)


def _conv_backward(stride: int, padding: int, saved: tuple, g: Array) -> tuple[Array, Array]:
    x, kernel = saved
    size, back = len(kernel), kernel.swapaxes(2, 3)
    if stride == 1:
        dx = primitives.correlate(g, back[::-1, ::-1], 1, size - 1 - padding)
    else:
        dx = primitives.spread(g, back, padding)
    return dx, kernel_gradient(x, g, size, stride, padding)


_conv.defvjp(_conv_forward, _conv_backward)


@jax.custom_vjp
def _upconv(x: Array, kernel: Array) -> Array:
    return primitives.spread(x, kernel, 1)


def _upconv_backward(saved: tuple, g: Array) -> tuple[Array, Array]:
    x, kernel = saved
    dx = primitives.correlate(g, kernel.swapaxes(2, 3), 2, 1)
    return dx, kernel_gradient(g, x, len(kernel), 2, 1).swapaxes(2, 3)


_upconv.defvjp(lambda x, kernel: (primitives.spread(x, kernel, 1), (x, kernel)), _upconv_backward)
