"""The three products behind every convolution and its gradients, as each platform likes them."""

import functools

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from plural_jax.layers import packing


def correlate(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"], stride: int, padding: int
) -> Float[Array, "b h2 w2 o"]:
    def plain(x: Array, kernel: Array) -> Array:
        return _xla_conv(x, kernel, stride, [(padding, padding)] * 2)

    def padded_then_cropped(x: Array, kernel: Array) -> Array:
        return _xla_conv(x, kernel, 1, [(0, 1)] * 2)[:, :-1, :-1]

    if padding or stride > 1:
        return plain(x, kernel)
    # XLA's CPU convolution is several times slower without padding than with it.
    return lax.platform_dependent(x, kernel, cpu=padded_then_cropped, default=plain)


def spread(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"], padding: int
) -> Float[Array, "b h2 w2 o"]:
    """A stride-2 transposed convolution. Never by `lhs_dilation`, which cuDNN serves badly."""
    packed = functools.partial(spread_packed, padding=padding)
    if (len(kernel), padding) != (3, 1):
        return packed(x, kernel)
    return lax.platform_dependent(x, kernel, cpu=spread_by_phase, default=packed)


def spread_packed(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"], padding: int
) -> Float[Array, "b h2 w2 o"]:
    """One wide convolution, which keeps an accelerator full."""
    full = packing.unpack(correlate(x, packing.subpixel_kernel(kernel), 1, 1))
    return full[:, padding:-padding, padding:-padding]


def spread_by_phase(
    x: Float[Array, "b h w i"], kernel: Float[Array, "3 3 i o"]
) -> Float[Array, "b 2*h 2*w o"]:
    """One narrow convolution for each pixel of a cell: 9 taps where the packed form has 16."""
    taps = (slice(1, 2), slice(None, None, -2))
    phases = [
        _xla_conv(x, kernel[taps[row], taps[column]], 1, [(0, row), (0, column)])
        if row or column
        else x @ kernel[1, 1]
        for row in (0, 1)
        for column in (0, 1)
    ]
    b, h, w, _ = x.shape
    rows = [jnp.stack(phases[:2], 3), jnp.stack(phases[2:], 3)]
    return jnp.stack(rows, 2).reshape(b, 2 * h, 2 * w, -1)


def kernel_gradient(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    """The gradient of `correlate` for its kernel, given that for its output."""
    cpu, default = (
        functools.partial(form, size=size, stride=stride, padding=padding)
        for form in (kernel_gradient_by_rows, kernel_gradient_by_xla)
    )
    return lax.platform_dependent(x, g, cpu=cpu, default=default)


def kernel_gradient_by_xla(
    x: Float[Array, "b h w i"], g: Float[Array, "b h2 w2 o"], size: int, stride: int, padding: int
) -> Float[Array, "size size i o"]:
    kernel = jax.ShapeDtypeStruct((size, size, x.shape[-1], g.shape[-1]), x.dtype)
    forward = functools.partial(_xla_conv, x, stride=stride, padding=[(padding, padding)] * 2)
    return jax.linear_transpose(forward, kernel)(g)[0]


def kernel_gradient_by_rows(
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
    taps = _xla_conv(rows, g.swapaxes(0, 1).reshape(h, 1, b * w, outputs), 1, [(0, 0)] * 2)
    return taps.reshape(-1, size, inputs, outputs)[:size]


def _xla_conv(
    x: Float[Array, "b h w i"],
    kernel: Float[Array, "kh kw i o"],
    stride: int,
    padding: list[tuple[int, int]],
) -> Float[Array, "b h2 w2 o"]:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (stride, stride), padding, dimension_numbers=layout)
