"""Inception v3's pooled features and class probabilities, for IS, FID and KID.

Takes torchvision's weights, or the 2015 ones behind published figures as pytorch-fid names them.
The latter are told by their 1,008 classes, and pool differently.
"""

import functools
from typing import NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from plural_jax.errors import InputError
from plural_jax.evaluation import weight_files
from plural_jax.evaluation.convolution import conv_relu
from plural_jax.evaluation.settings import Settings
from plural_jax.method import to_float

Map = Float[Array, "_h _w _c"]
CLASSES_2015 = 1008


class Features(NamedTuple):
    pooled: Float[np.ndarray, "2048"]
    probabilities: Float[np.ndarray, " classes"]


class Inception:
    def __init__(self, tensors: weight_files.Tensors, name: str) -> None:
        self._is_2015 = len(tensors["fc.bias"]) == CLASSES_2015
        self.name = f"{name}, run as {'the 2015' if self._is_2015 else 'torchvision’s'} Inception"
        layers = {"fc": (tensors["fc.weight"].T, tensors["fc.bias"])}
        for layer in (key.removesuffix(".conv.weight") for key in tensors if ".conv." in key):
            # Batch norm, folded into the convolution.
            scale = tensors[f"{layer}.bn.weight"] / np.sqrt(
                tensors[f"{layer}.bn.running_var"] + 1e-3
            )
            bias = tensors[f"{layer}.bn.bias"] - scale * tensors[f"{layer}.bn.running_mean"]
            layers[layer] = (tensors[f"{layer}.conv.weight"].transpose(2, 3, 1, 0) * scale, bias)
        self._layers = jax.device_put(layers)

    @classmethod
    def load(cls, weights: str = Settings.inception_weights) -> Self:
        tensors, name = weight_files.read_tensors(weights, ("Conv2d_", "Mixed_", "fc."))
        if not {"fc.bias", "Mixed_7c.branch3x3dbl_3b.conv.weight"} <= set(tensors):
            raise InputError(f"{weights} does not hold Inception v3 under torchvision's names")
        return cls(tensors, name)

    def __call__(self, image: UInt8[np.ndarray, "h w 3"]) -> Features:
        return Features(*map(np.asarray, _network(self._layers, _resize(image), self._is_2015)))


@jax.jit
def _resize(image: UInt8[Array, "h w 3"]) -> Float[Array, "299 299 3"]:
    return jax.image.resize(to_float(image), (299, 299, 3), "bilinear", antialias=False)


@functools.partial(jax.jit, static_argnums=2)
def _network(
    layers: dict[str, tuple[Array, Array]], x: Float[Array, "299 299 3"], is_2015: bool
) -> tuple[Float[Array, "2048"], Float[Array, " classes"]]:
    def conv(x: Map, name: str, stride: int = 1, padded: bool = True) -> Map:
        kernel, bias = layers[name]
        padding = (kernel.shape[0] // 2, kernel.shape[1] // 2) if padded else (0, 0)
        return conv_relu(x, kernel, bias, stride, padding)

    def chain(x: Map, branch: str, length: int, halves: bool = False) -> Map:
        for index in range(1, length):
            x = conv(x, f"{branch}_{index}")
        return conv(x, f"{branch}_{length}", 2 if halves else 1, padded=not halves)

    def fork(x: Map, name: str) -> Map:
        return join(conv(x, f"{name}a"), conv(x, f"{name}b"))

    def mixed(x: Map, block: str, *branches: Map) -> Map:
        if is_2015 and block == "Mixed_7c":
            pooled = nn.max_pool(x, (3, 3), padding="SAME")
        else:
            pooled = nn.avg_pool(x, (3, 3), padding="SAME", count_include_pad=not is_2015)
        return join(conv(x, f"{block}.branch1x1"), *branches, conv(pooled, f"{block}.branch_pool"))

    def join(*branches: Map) -> Map:
        return jnp.concatenate(branches, axis=-1)

    def halve(x: Map) -> Map:
        return nn.max_pool(x, (3, 3), (2, 2))

    x = conv(conv(x, "Conv2d_1a_3x3", 2, padded=False), "Conv2d_2a_3x3", padded=False)
    x = conv(halve(conv(x, "Conv2d_2b_3x3")), "Conv2d_3b_1x1")
    x = halve(conv(x, "Conv2d_4a_3x3", padded=False))
    for b in ("Mixed_5b", "Mixed_5c", "Mixed_5d"):
        x = mixed(x, b, chain(x, f"{b}.branch5x5", 2), chain(x, f"{b}.branch3x3dbl", 3))
    short = conv(x, "Mixed_6a.branch3x3", 2, padded=False)
    x = join(short, chain(x, "Mixed_6a.branch3x3dbl", 3, halves=True), halve(x))
    for b in ("Mixed_6b", "Mixed_6c", "Mixed_6d", "Mixed_6e"):
        x = mixed(x, b, chain(x, f"{b}.branch7x7", 3), chain(x, f"{b}.branch7x7dbl", 5))
    short = chain(x, "Mixed_7a.branch3x3", 2, halves=True)
    x = join(short, chain(x, "Mixed_7a.branch7x7x3", 4, halves=True), halve(x))
    for b in ("Mixed_7b", "Mixed_7c"):
        short = fork(chain(x, f"{b}.branch3x3", 1), f"{b}.branch3x3_2")
        x = mixed(x, b, short, fork(chain(x, f"{b}.branch3x3dbl", 2), f"{b}.branch3x3dbl_3"))

    pooled = x.mean(axis=(0, 1))
    kernel, bias = layers["fc"]
    logits = jnp.dot(pooled, kernel, precision=jax.lax.Precision.HIGHEST)
    # The original Inception Score leaves the bias out.
    return pooled, jax.nn.softmax(logits if is_2015 else logits + bias)
