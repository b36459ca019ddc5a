"""The terms of eqs. 5–11, unweighted. Each is a mean over elements."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.layers.resizing import resize
from plural_jax.picnet.networks import Gaussian


def kl(a: Gaussian, b: Gaussian) -> Float[Array, ""]:
    """KL(a ‖ b)."""
    ratio = jnp.square(a.std / b.std)
    return 0.5 * (ratio + jnp.square((a.mean - b.mean) / b.std) - 1 - jnp.log(ratio)).mean()


def adaptive_prior(visible: Float[Array, "b h w 1"]) -> Gaussian:
    """The reconstructive path's N(0, σ²), which is wider for a larger hole."""
    std = jax.nn.sigmoid(8 * (0.8 + 1e-5 - visible.mean((1, 2, 3), keepdims=True)))
    return Gaussian(jnp.zeros_like(std), std)


def appearance(
    scales: list[Float[Array, "b _ _ 3"]],
    truth: Float[Array, "b h w 3"],
    weight: Float[Array, "b h w 1"],
) -> Float[Array, ""]:
    """Weighted L1, summed over the scales."""
    total = jnp.zeros(())
    for image in scales:
        size = image.shape[1:3]
        total += (resize(weight, size) * jnp.abs(image - resize(truth, size))).mean()
    return total


def squared(scores: Float[Array, "*shape"], target: Float[Array, "*shape"] | int) -> Array:
    return jnp.square(scores - target).mean()
