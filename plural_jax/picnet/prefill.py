"""What the generator starts from. The paper's hole is grey; `model.prefill` fills it smoothly.

The decoder then adds to that fill, so it need not first learn to copy colours and to meet the edge.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.picnet.architecture import Architecture


def masked(
    architecture: Architecture, image: Float[Array, "b h w 3"], visible: Float[Array, "b h w 1"]
) -> Float[Array, "b h w 3"]:
    """Returns I_m, which owes nothing to the pixels in the hole."""
    seen = jnp.where(visible > 0, image, 0)
    return _pull_and_push(seen, visible) if architecture.prefill else seen


def encoder_input(
    architecture: Architecture, image: Float[Array, "b h w 3"], visible: Float[Array, "b h w 1"]
) -> Float[Array, "b h w _"]:
    """A prefilled hole no longer shows by its colour, so a fourth channel marks it."""
    return jnp.concatenate([image, 1 - visible], -1) if architecture.prefill else image


def _pull_and_push(
    weighted: Float[Array, "b h w 3"], weights: Float[Array, "b h w 1"]
) -> Float[Array, "b h w 3"]:
    b, h, w, _ = weighted.shape
    if h == w == 1:
        return weighted / jnp.maximum(weights, 1e-12)
    both = jnp.concatenate([weighted, weights], -1)
    both = jax.image.resize(both, (b, -(-h // 2), -(-w // 2), 4), "linear")
    both /= jnp.maximum(both[..., 3:], 0.5)
    coarse = _pull_and_push(both[..., :3], both[..., 3:])
    return weighted + (1 - weights) * jax.image.resize(coarse, weighted.shape, "linear")
