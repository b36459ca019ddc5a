"""The encoder, the decoder and the discriminator. Images are in [-1, 1]."""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.layers.convolutions import add_bias, conv
from plural_jax.layers.resizing import resize
from plural_jax.method import Params
from plural_jax.picnet.architecture import PRIORS, Architecture
from plural_jax.picnet.attention import SelfAttention, ShortLongAttention
from plural_jax.picnet.blocks import SLOPE, Residual, Stem, ToRgb, Up, Weights
from plural_jax.picnet.prefill import encoder_input

# Far below any std that training finds, but it keeps the KL's ratios finite.
MIN_STD = 1e-4


class Gaussian(NamedTuple):
    mean: Float[Array, "b h w z"]
    std: Float[Array, "b h w z"]

    def sample(self, noise: Float[Array, "b h w z"]) -> Float[Array, "b h w z"]:
        return self.mean + self.std * noise


class Features(NamedTuple):
    skip: Float[Array, "b h/8 w/8 e"]  # the paper's f_e
    deep: Float[Array, "b h/32 w/32 m"]  # its f_m


class Encoder(nn.Module):
    architecture: Architecture

    def setup(self) -> None:
        widths, latent = self.architecture.widths, self.architecture.latent
        self.stem = Stem(widths[0])
        self.down = [Residual(width, down=True) for width in widths[1:]]
        self.posterior_head = Residual(2 * latent)
        self.prior_block = [Residual(widths[-1]) for _ in range(self.architecture.prior_blocks)]
        self.prior_head = Residual(2 * latent)

    def __call__(self, image: Float[Array, "b h w c"]) -> Features:
        maps = [self.stem(image)]
        for block in self.down:
            maps.append(block(maps[-1]))
        return Features(skip=maps[2], deep=maps[4])

    def posterior(self, deep: Float[Array, "b h w m"]) -> Gaussian:
        return _gaussian(self.posterior_head(deep))

    def prior(self, deep: Float[Array, "b h w m"]) -> Gaussian:
        """Returns the distribution that the objective samples at test time."""
        kind = PRIORS[self.architecture.objective]
        if kind == "learned":
            return self.learned_prior(deep)
        zeros = jnp.zeros((*deep.shape[:3], self.architecture.latent))
        return Gaussian(zeros, zeros + (kind == "standard"))

    def learned_prior(self, deep: Float[Array, "b h w m"]) -> Gaussian:
        for block in self.prior_block:
            deep = block(deep)
        return _gaussian(self.prior_head(deep))


def _gaussian(head: Float[Array, "b h w 2*z"]) -> Gaussian:
    mean, raw = jnp.split(head.astype(jnp.float32), 2, -1)
    return Gaussian(mean, jnp.maximum(jax.nn.softplus(raw), MIN_STD))


class Decoder(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(
        self,
        z: Float[Array, "b h/32 w/32 z"],
        features: Features,
        visible: Float[Array, "b h w 1"],
        masked: Float[Array, "b h w 3"],
    ) -> list[Float[Array, "b _ _ 3"]]:
        """Returns the image at four scales, smallest first, in float32."""
        widths, dtype = self.architecture.widths[::-1], features.deep.dtype
        x = features.deep + Residual(widths[0], hidden=widths[0], name="latent")(z.astype(dtype))
        images: list[Array] = []
        for level, width in enumerate(widths):
            x = jnp.concatenate([x, *(image.astype(dtype) for image in images[-1:])], -1)
            x = Up(width, self.architecture.upsampling == "smooth", name=f"up_{level}")(x)
            if level == 1:
                attention = ShortLongAttention(self.architecture.attention, name="attention")
                x = attention(x, features.skip, resize(visible, x.shape[1:3]))
            if level:
                # Spectrally normalised, a head could only make a small correction by going dead.
                kind = "plain_kernel" if self.architecture.prefill else "kernel"
                image, size = ToRgb(kind, name=f"rgb_{level}")(x), x.shape[1:3]
                if self.architecture.prefill:
                    image = (resize(masked, size) + resize(1 - visible, size) * image).clip(-1, 1)
                images.append(image)
        return images


class Critic(nn.Module):
    """A discriminator."""

    architecture: Architecture

    @nn.compact
    def __call__(self, image: Float[Array, "b h w 3"]) -> Float[Array, "b h2 w2 1"]:
        widths = self.architecture.widths
        x = Stem(widths[0], name="stem")(image)
        for level, width in enumerate(widths[1:]):
            x = SelfAttention(name="attention")(x) if level == 2 else x
            x = Residual(width, down=True, name=f"down_{level}")(x)
        x = jax.nn.leaky_relu(Residual(widths[-1], name="last")(x), SLOPE)
        # A side under 96 pixels leaves too few rows or columns for an unpadded 3×3 kernel.
        x = jnp.pad(x, [(0, 0), *((int(side < 3),) * 2 for side in x.shape[1:3]), (0, 0)])
        kernel, bias = Weights(name="score")(3, widths[-1], 1)
        return add_bias(conv(x, kernel).astype(jnp.float32), bias)


@functools.cache
def weight_shapes(architecture: Architecture) -> Params:
    """Returns the tree that a model file holds, as `ShapeDtypeStruct`s."""

    def whole(encoder: Encoder, image: Array) -> tuple[Features, Gaussian, Gaussian]:
        features = encoder(encoder_input(architecture, image, image[..., :1]))
        return features, encoder.posterior(features.deep), encoder.learned_prior(features.deep)

    def build() -> Params:
        key, image = jax.random.key(0), jnp.zeros((1, 64, 64, 3))
        (features, q, _), encoder = Encoder(architecture).init_with_output(key, image, method=whole)
        decoder = Decoder(architecture).init(key, q.mean, features, image[..., :1], image)
        critic = Critic(architecture).init(key, image)
        networks = {"encoder": encoder, "decoder": decoder, "critic": critic}
        return {name: variables["params"] for name, variables in networks.items()}

    return jax.eval_shape(build)
