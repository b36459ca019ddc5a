"""PICNet's building blocks. Parameters have their published shapes, already spectrally normalised.

`initialisation.py` gives the parameters their first values.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from plural_jax.layers import packing
from plural_jax.layers.convolutions import (
    add_bias,
    conv,
    pooled_conv,
    reflected_conv,
    stem_convs,
    upconv,
)
from plural_jax.layers.instance_norm import norm_and_activate
from plural_jax.layers.resizing import average_pool

SLOPE = 0.1


class Weights(nn.Module):
    """A convolution's kernel and bias, for a block to apply in whichever form is fastest."""

    kind: str = "kernel"  # decides how `layers.spectral_norm` treats it

    @nn.compact
    def __call__(
        self, size: int, inputs: int, outputs: int
    ) -> tuple[Float[Array, "size size inputs outputs"], Float[Array, "outputs"]]:
        return declare(self, self.kind, size, size, inputs, outputs), declare(self, "bias", outputs)


def declare(module: nn.Module, name: str, *shape: int) -> Float[Array, "*shape"]:
    # `Module.param` would trace an initialiser at every call, only to check the shape.
    return module.variable("params", name, jnp.zeros, shape).value


class Stem(nn.Module):
    width: int

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h/2 w/2 width"]:
        first, first_bias = Weights(name="conv1")(3, x.shape[-1], self.width)
        second, second_bias = Weights(name="conv2")(3, self.width, self.width)
        bypass, bypass_bias = Weights(name="bypass")(1, x.shape[-1], self.width)
        main = stem_convs(x, first, first_bias, second, SLOPE)
        return add_bias(main + conv(average_pool(x), bypass), second_bias + bypass_bias)


class Residual(nn.Module):
    width: int
    hidden: int | None = None  # the input's width, unless given
    down: bool = False
    slope: float = SLOPE

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h2 w2 width"]:
        inputs = x.shape[-1]
        first, first_bias = Weights(name="conv1")(3, inputs, self.hidden or inputs)
        second, second_bias = Weights(name="conv2")(3, self.hidden or inputs, self.width)
        bypass, bypass_bias = Weights(name="bypass")(1, inputs, self.width)
        main = add_bias(conv(jax.nn.leaky_relu(x, self.slope), first, padding=1), first_bias)
        main = jax.nn.leaky_relu(main, self.slope)
        if self.down:
            main, x = pooled_conv(main, second), average_pool(x)
        else:
            main = conv(main, second, padding=1)
        return add_bias(main + conv(x, bypass), second_bias + bypass_bias)


class NormAndActivate(nn.Module):
    width: int  # any channels past it are padding, and stay zero

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h w c"]:
        scale, bias = (
            packing.pad_channels(declare(self, name, self.width), x.shape[-1])
            for name in ("scale", "bias")
        )
        return norm_and_activate(x, scale, bias, SLOPE)


class Up(nn.Module):
    width: int
    smooth: bool = False

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b 2*h 2*w width"]:
        inputs = x.shape[-1]
        # The next norm cancels this bias, so it is declared for the published shapes alone.
        first, _ = Weights(name="conv1")(3, inputs, self.width)
        second, second_bias = Weights("up_kernel", name="conv2")(3, self.width, self.width)
        bypass, bypass_bias = Weights("up_kernel", name="bypass")(3, inputs, self.width)
        # The RGB channels make odd widths. Padding once saves cuDNN doing it in every convolution.
        padded = inputs + -inputs % 8
        x = packing.pad_channels(x, padded)
        first, bypass = (packing.pad_channels(kernel, padded, 2) for kernel in (first, bypass))
        main = conv(NormAndActivate(inputs, name="norm1")(x), first, padding=1)
        main = NormAndActivate(self.width, name="norm2")(main)
        kernel = jnp.concatenate([second, bypass], 2)
        kernel = without_checkerboard(kernel) if self.smooth else kernel
        return add_bias(upconv(jnp.concatenate([main, x], -1), kernel), second_bias + bypass_bias)


def without_checkerboard(kernel: Float[Array, "3 3 i o"]) -> Float[Array, "3 3 i o"]:
    """Projects a transposed kernel onto those that map a flat input to a flat output.

    Even pixels get the middle tap and odd ones the outer two, so these must have the same sum.
    """
    alternating = np.array([1, -1, 1], np.float32)
    projection = np.eye(3, dtype=np.float32) - np.outer(alternating, alternating) / 3
    return jnp.einsum("ya,xb,abio->yxio", projection, projection, kernel, precision="highest")


class ToRgb(nn.Module):
    kind: str = "kernel"

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h w 3"]:
        kernel, bias = Weights(self.kind, name="conv1")(3, x.shape[-1], 3)
        rgb = reflected_conv(jax.nn.leaky_relu(x, SLOPE), kernel)
        return jnp.tanh(add_bias(rgb.astype(jnp.float32), bias))
