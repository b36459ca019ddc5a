"""Runs PICNet's generative path on NumPy arrays, in calls of a fixed shape that compile once."""

import functools
from concurrent.futures import ThreadPoolExecutor

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from plural_jax.method import Params
from plural_jax.picnet import sampling
from plural_jax.picnet.architecture import Architecture
from plural_jax.runtime.devices import compute_dtype

ACCELERATOR_CHUNK = 25
MAX_CPU_THREADS = 8

_encode = jax.jit(sampling.encode, static_argnums=(0, 4))
_attention = jax.jit(sampling.attention, static_argnums=0)


@functools.partial(jax.jit, static_argnums=(0, 4))
def _draw(
    architecture: Architecture,
    weights: Params,
    context: sampling.Context,
    noise: Float[Array, "n _ _ z"],
    dtype: DTypeLike,
) -> tuple[Float[Array, "n h w 3"], Float[Array, "n"]]:
    images = sampling.decode(architecture, weights, context, noise)
    return images, sampling.score(architecture, weights, images, dtype)


class Sampler:
    def __init__(self, architecture: Architecture, weights: Params) -> None:
        self.architecture = architecture
        self.dtype = compute_dtype()
        self.weights = jax.device_put(jax.tree.map(lambda x: np.asarray(x, np.float32), weights))
        # One sample stays in a core's cache, and XLA does not split narrow convolutions over cores.
        on_cpu = jax.default_backend() == "cpu"
        self._chunk = 1 if on_cpu else ACCELERATOR_CHUNK
        self._threads = min(cv2.getNumberOfCPUs(), MAX_CPU_THREADS) if on_cpu else 1

    def noise_shape(self, height: int, width: int) -> tuple[int, int, int]:
        return self.architecture.latent_shape(height, width)

    def draw(
        self,
        image: Float[np.ndarray, "h w 3"],
        hole: Bool[np.ndarray, "h w"],
        noise: Float[np.ndarray, "n _ _ z"],
    ) -> tuple[Float[np.ndarray, "n h w 3"], Float[np.ndarray, "n"]]:
        """Returns a completion in [-1, 1] for each noise, and its score: higher is better."""
        context, count = self._context(image, hole), len(noise)
        padded = np.zeros((count + -count % self._chunk, *noise.shape[1:]), np.float32)
        padded[:count] = noise
        images = np.empty((len(padded), *image.shape), np.float32)
        scores = np.empty(len(padded), np.float32)
        arguments = self.architecture, self.weights, context
        # Compiled here, so that the threads do not each compile it.
        draw = _draw.lower(*arguments, padded[: self._chunk], self.dtype).compile()

        def fill(start: int) -> None:
            part = slice(start, start + self._chunk)
            images[part], scores[part] = draw(self.weights, context, padded[part])

        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(fill, range(0, count, self._chunk)))
        return images[:count], scores[:count]

    def attention(
        self,
        image: Float[np.ndarray, "h w 3"],
        hole: Bool[np.ndarray, "h w"],
        noise: Float[np.ndarray, "_ _ z"],
        y: int,
        x: int,
    ) -> Float[np.ndarray, "h/8 w/8"]:
        """Returns where the pixel at (y, x) takes its features from. The map sums to 1."""
        noises = jnp.asarray(noise[None], jnp.float32)
        beta = _attention(self.architecture, self.weights, self._context(image, hole), noises)
        height, width = hole.shape[0] // 8, hole.shape[1] // 8
        return np.asarray(beta).reshape(height, width, height, width)[y // 8, x // 8]

    def _context(
        self, image: Float[np.ndarray, "h w 3"], hole: Bool[np.ndarray, "h w"]
    ) -> sampling.Context:
        images, holes = np.asarray(image[None], np.float32), hole[None, ..., None]
        return _encode(self.architecture, self.weights, images, holes, self.dtype)
