"""The generative path at test time: encode a photo once, then decode any number of samples."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from plural_jax.method import Params
from plural_jax.picnet import prefill
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.networks import Critic, Decoder, Encoder, Features, Gaussian


class Context(NamedTuple):
    """What the samples of a photo share."""

    masked: Float[Array, "b h w 3"]
    visible: Float[Array, "b h w 1"]
    features: Features
    prior: Gaussian


def encode(
    architecture: Architecture,
    weights: Params,
    image: Float[Array, "b h w 3"],
    hole: Bool[Array, "b h w 1"],
    dtype: DTypeLike,
) -> Context:
    encoder = Encoder(architecture).bind({"params": weights["encoder"]})
    visible = (~hole).astype(jnp.float32)
    masked = prefill.masked(architecture, image, visible)
    features = encoder(prefill.encoder_input(architecture, masked, visible).astype(dtype))
    return Context(masked, visible, features, encoder.prior(features.deep))


def decode(
    architecture: Architecture, weights: Params, context: Context, noise: Float[Array, "n _ _ z"]
) -> Float[Array, "n h w 3"]:
    """Fills the hole. The context is of one photo, or of one for each noise."""
    variables = {"params": weights["decoder"]}
    scales = Decoder(architecture).bind(variables)(*_decoder_inputs(context, noise))
    return jnp.where(context.visible > 0, context.masked, scales[-1])


def score(
    architecture: Architecture, weights: Params, images: Float[Array, "n h w 3"], dtype: DTypeLike
) -> Float[Array, "n"]:
    """How real the discriminator finds each image."""
    critic = Critic(architecture).bind({"params": weights["critic"]})
    return critic(images.astype(dtype)).mean((1, 2, 3))


def attention(
    architecture: Architecture, weights: Params, context: Context, noise: Float[Array, "n _ _ z"]
) -> Float[Array, "n h/8*w/8 h/8*w/8"]:
    """Returns β: how much each place (a row) takes from each other."""
    variables, inputs = {"params": weights["decoder"]}, _decoder_inputs(context, noise)
    _, sown = Decoder(architecture).apply(variables, *inputs, mutable="intermediates")
    return sown["intermediates"]["attention"]["beta"][0].astype(jnp.float32)


def _decoder_inputs(context: Context, noise: Array) -> tuple[Array, Features, Array, Array]:
    features, visible, masked = jax.tree.map(
        lambda x: jnp.broadcast_to(x, (len(noise), *x.shape[1:])),
        (context.features, context.visible, context.masked),
    )
    return context.prior.sample(noise), features, visible, masked
