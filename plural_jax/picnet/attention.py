"""Short+long term attention (eqs. 12–14), and the variants that the paper compares it with."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.layers.convolutions import add_bias, conv
from plural_jax.layers.products import product
from plural_jax.picnet.blocks import Residual, Weights, declare

MERGE_SLOPE = 0.01
CONTEXTUAL_SHARPNESS = 10


class SelfAttention(nn.Module):
    """The short term alone, as the discriminators use it."""

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h w c"]:
        beta = similarity(_query(x))
        return x + declare(self, "gamma_short").astype(x.dtype) * gather(beta, x)


class ShortLongAttention(nn.Module):
    kind: str = "both"

    @nn.compact
    def __call__(
        self,
        f_d: Float[Array, "b h w c"],
        f_e: Float[Array, "b h w e"],
        visible: Float[Array, "b h w 1"],
    ) -> Float[Array, "b h w c"]:
        gamma_short = declare(self, "gamma_short").astype(f_d.dtype)
        gamma_long = declare(self, "gamma_long").astype(f_d.dtype)
        query, visible = _query(f_d), visible.astype(f_d.dtype)
        contextual = self.kind == "contextual"
        beta = patch_similarity(f_d, visible) if contextual else similarity(query)  # eq. 12
        self.sow("intermediates", "beta", beta)
        y_d, y_e = f_d, jnp.zeros_like(f_e)
        if self.kind in ("both", "short"):
            y_d = f_d + gamma_short * gather(beta, f_d)  # eq. 13
        if self.kind in ("both", "long", "contextual"):
            y_e = gamma_long * (1 - visible) * gather(beta, f_e) + visible * f_e  # eq. 14
        width = f_d.shape[-1]
        merge = Residual(width, hidden=width, slope=MERGE_SLOPE, name="merge")
        return merge(jnp.concatenate([y_d, y_e], -1))


def _query(x: Float[Array, "b h w c"]) -> Float[Array, "b h w c/4"]:
    kernel, bias = Weights("plain_kernel", name="query")(1, x.shape[-1], x.shape[-1] // 4)
    return add_bias(conv(x, kernel), bias)


def similarity(query: Float[Array, "b h w q"]) -> Float[Array, "b h*w h*w"]:
    flat = jax.lax.collapse(query, 1, 3)
    return jax.nn.softmax(product(flat, flat.mT, jnp.float32)).astype(query.dtype)


def patch_similarity(
    x: Float[Array, "b h w c"], visible: Float[Array, "b h w 1"]
) -> Float[Array, "b h*w h*w"]:
    """Contextual attention (Yu et al., 2018): each 3×3 patch's cosine to the visible ones."""
    b, h, w, _ = x.shape
    padded = jnp.pad(x.astype(jnp.float32), ((0, 0), (1, 1), (1, 1), (0, 0)))
    shifts = [padded[:, i : i + h, j : j + w] for i in range(3) for j in range(3)]
    patches = jnp.concatenate(shifts, -1).reshape(b, h * w, -1)
    patches *= jax.lax.rsqrt(jnp.square(patches).sum(-1, keepdims=True) + 1e-8)
    logits = CONTEXTUAL_SHARPNESS * jnp.einsum("bic,bjc->bij", patches, patches)
    logits = jnp.where(visible.reshape(b, 1, -1) > 0.5, logits, -1e4)
    return jax.nn.softmax(logits).astype(x.dtype)


def gather(beta: Float[Array, "b h*w h*w"], x: Float[Array, "b h w c"]) -> Float[Array, "b h w c"]:
    return product(beta, jax.lax.collapse(x, 1, 3), x.dtype).reshape(x.shape)
