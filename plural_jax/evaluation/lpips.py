"""LPIPS 0.1 (Zhang et al., 2018), on VGG-16 or AlexNet.

Its heads are not negative, so it is a squared distance between embeddings: an image goes through
the network once, however many others it is compared with.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt8

from plural_jax.errors import InputError
from plural_jax.evaluation import weight_files
from plural_jax.evaluation.convolution import conv_relu
from plural_jax.evaluation.settings import Settings
from plural_jax.method import to_float

Pixels = UInt8[np.ndarray, "h w 3"]
Embedding = list[Float[Array, "_h _w _c"]]
Box = tuple[int, int, int, int]  # top, bottom, left, right

MIN_SIDE = 32  # below this, AlexNet's last stage has no output
# Crops are padded to a multiple of this, or every irregular hole would compile the network anew.
BUCKET = 64
SHIFT = np.array([[[-0.030, -0.088, -0.188]]], np.float32)
SCALE = np.array([[[0.458, 0.448, 0.450]]], np.float32)


class Stage(NamedTuple):
    """A stride-2 max pool (0 for none), then convolutions by their index in torchvision."""

    pool: int
    convs: tuple[int, ...]
    stride: int = 1
    padding: int = 1


BACKBONES = {
    "vgg": (
        Stage(0, (0, 2)),
        Stage(2, (5, 7)),
        Stage(2, (10, 12, 14)),
        Stage(2, (17, 19, 21)),
        Stage(2, (24, 26, 28)),
    ),
    "alex": (
        Stage(0, (0,), stride=4, padding=2),
        Stage(3, (3,), padding=2),
        Stage(3, (6,)),
        Stage(0, (8,)),
        Stage(0, (10,)),
    ),
}


class Lpips:
    """`Lpips.load()(a, b)` is the distance between two uint8 images of one size."""

    def __init__(
        self, backbone: str, tensors: weight_files.Tensors, heads: Sequence[np.ndarray], name: str
    ) -> None:
        self.name = f"{name}, with LPIPS 0.1's {backbone} heads"
        self._stages = BACKBONES[backbone]
        self._heads = jax.device_put(list(heads))
        self._tensors = jax.device_put(
            {key: t.transpose(2, 3, 1, 0) if t.ndim == 4 else t for key, t in tensors.items()}
        )

    @classmethod
    def load(cls, weights: str = Settings.lpips_weights, heads: str | None = None) -> Self:
        tensors, name = weight_files.read_tensors(weights, ("features.",))
        for backbone, stages in BACKBONES.items():
            layers = [f"features.{index}" for stage in stages for index in stage.convs]
            if set(tensors) == {f"{n}.{part}" for n in layers for part in ("weight", "bias")}:
                return cls(backbone, tensors, weight_files.read_heads(backbone, heads), name)
        raise InputError(f"{weights} holds neither torchvision's VGG-16 nor its AlexNet")

    def __call__(self, a: Pixels, b: Pixels, hole: Bool[np.ndarray, "h w"] | None = None) -> float:
        """With a `hole`, compares only its bounding box."""
        if a.shape != b.shape:
            raise InputError(f"LPIPS needs images of one size, not {a.shape} and {b.shape}")
        box = None if hole is None else bounding_box(hole)
        return float(distance(self.embed(a, box), self.embed(b, box)))

    def embed(self, image: Pixels, box: Box | None = None) -> Embedding:
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or min(image.shape[:2]) < MIN_SIDE:
            raise InputError(f"LPIPS needs uint8 RGB images of {MIN_SIDE} pixels a side or more")
        if box:
            image = image[box[0] : box[1], box[2] : box[3]]
        size = np.array(image.shape[:2], np.int32)
        padded = np.pad(image, [*((0, -side % BUCKET) for side in size), (0, 0)])
        return _embed(self._stages, self._tensors, self._heads, padded, size)


def bounding_box(hole: Bool[np.ndarray, "h w"]) -> Box:
    """Returns the hole's bounding box, grown about its centre to the least that LPIPS takes."""

    def span(covered: Bool[np.ndarray, " n"]) -> tuple[int, int]:
        first, last = np.flatnonzero(covered)[[0, -1]].tolist()
        length = max(last + 1 - first, MIN_SIDE)
        start = max(min((first + last + 1 - length) // 2, len(covered) - length), 0)
        return start, start + length

    return (*span(hole.max(axis=1)), *span(hole.max(axis=0)))


@jax.jit
def distance(a: Embedding, b: Embedding) -> Float[Array, ""]:
    return jnp.stack([jnp.square(x - y).sum() for x, y in zip(a, b, strict=True)]).sum()


@jax.jit
def mean_distance(embeddings: Sequence[Embedding]) -> Float[Array, ""]:
    """Returns the mean distance over all pairs, which is twice the variance."""
    count = len(embeddings)
    # Measured from the first, identical embeddings give exactly zero.
    centre = jax.tree.map(lambda x, *rest: x + sum(y - x for y in rest) / count, *embeddings)
    return 2 * jnp.stack([distance(each, centre) for each in embeddings]).sum() / (count - 1)


@functools.partial(jax.jit, static_argnums=0)
def _embed(
    stages: tuple[Stage, ...],
    tensors: dict[str, Array],
    heads: list[Float[Array, " _c"]],
    padded: UInt8[Array, "h w 3"],
    size: Int[Array, "2"],
) -> Embedding:
    """Zeroing all beyond `size` after each layer gives what the unpadded image would."""
    x = _zero_beyond((to_float(padded) - SHIFT) / SCALE, size)
    embedding = []
    for stage, head in zip(stages, heads, strict=True):
        if stage.pool:
            size = (size - stage.pool) // 2 + 1
            x = _zero_beyond(nn.max_pool(x, (stage.pool, stage.pool), (2, 2)), size)
        for index in stage.convs:
            kernel, bias = tensors[f"features.{index}.weight"], tensors[f"features.{index}.bias"]
            size = (size + 2 * stage.padding - len(kernel)) // stage.stride + 1
            x = conv_relu(x, kernel, bias, stage.stride, (stage.padding, stage.padding))
            x = _zero_beyond(x, size)
        unit = x / (jnp.linalg.norm(x, axis=-1, keepdims=True) + 1e-10)
        embedding.append(unit * jnp.sqrt(head / size.prod())[None, None])
    return embedding


def _zero_beyond(x: Float[Array, "h w c"], size: Int[Array, "2"]) -> Float[Array, "h w c"]:
    rows, columns, _ = jnp.indices(x.shape, sparse=True)
    return jnp.where((rows < size[0]) & (columns < size[1]), x, 0)
