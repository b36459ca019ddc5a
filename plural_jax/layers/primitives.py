"""A convolution and its transpose, as each platform likes them."""

import functools

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from plural_jax.layers import packing


def correlate(
    x: Float[Array, "b h w i"], kernel: Float[Array, "k k i o"], stride: int, padding: int
) -> Float[Array, "b h2 w2 o"]:
    def plain(x: Array, kernel: Array) -> Array:
        return xla_conv(x, kernel, stride, [(padding, padding)] * 2)

    def padded_then_cropped(x: Array, kernel: Array) -> Array:
        return xla_conv(x, kernel, 1, [(0, 1)] * 2)[:, :-1, :-1]

    if len(kernel) == 1:
        return x @ kernel[0, 0]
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
        xla_conv(x, kernel[taps[row], taps[column]], 1, [(0, row), (0, column)])
        if row or column
        else x @ kernel[1, 1]
        for row in (0, 1)
        for column in (0, 1)
    ]
    b, h, w, _ = x.shape
    rows = [jnp.stack(phases[:2], 3), jnp.stack(phases[2:], 3)]
    return jnp.stack(rows, 2).reshape(b, 2 * h, 2 * w, -1)


def xla_conv(
    x: Float[Array, "b h w i"],
    kernel: Float[Array, "kh kw i o"],
    stride: int,
    padding: list[tuple[int, int]],
) -> Float[Array, "b h2 w2 o"]:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (stride, stride), padding, dimension_numbers=layout)
