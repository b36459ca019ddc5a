"""The generator's side of PICNet and of the objectives it is compared with (section 4.3).

Each takes a `Pass` and returns the images for the discriminators to judge, under their names, and
the losses that need no discriminator.
"""

import dataclasses
import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from plural_jax.method import Losses
from plural_jax.picnet import losses, prefill
from plural_jax.picnet.loss_weights import LossWeights
from plural_jax.picnet.networks import Decoder, Encoder, Features, Gaussian

Fakes = dict[str, Float[Array, "b h w 3"]]
Scales = list[Float[Array, "b _ _ 3"]]


@dataclasses.dataclass(frozen=True)
class Pass:
    """One batch, and the generator bound to its weights."""

    encoder: Encoder
    decoder: Decoder
    weights: LossWeights
    dtype: DTypeLike
    image: Float[Array, "b h w 3"]
    visible: Float[Array, "b h w 1"]
    noise: Float[Array, "2 b h/32 w/32 z"]  # the posterior's, then the prior's

    @functools.cached_property
    def masked(self) -> Float[Array, "b h w 3"]:
        return prefill.masked(self.encoder.architecture, self.image, self.visible)

    def posterior_input(self, image: Float[Array, "b h w 3"]) -> Float[Array, "b h w _"]:
        """The posterior sees the hole as the decoder must draw it: less any prefill."""
        return self._encoder_input(image - (1 - self.visible) * self.masked)

    def _encoder_input(self, image: Float[Array, "b h w 3"]) -> Float[Array, "b h w _"]:
        marked = prefill.encoder_input(self.encoder.architecture, image, self.visible)
        return marked.astype(self.dtype)

    def encode(self, *others: Float[Array, "b h w 3"]) -> list[Features]:
        """Encodes the visible pixels and then each other image, as one batch."""
        images = [self._encoder_input(self.masked), *map(self.posterior_input, others)]
        maps = self.encoder(jnp.concatenate(images))
        parts = (jnp.split(part, len(images)) for part in maps)
        return [Features(*pair) for pair in zip(*parts, strict=True)]

    def decode(self, features: Features, *latents: Float[Array, "b h/32 w/32 z"]) -> list[Scales]:
        """Decodes each latent, as one batch."""
        count, shared = len(latents), (features, self.visible, self.masked)
        context = jax.tree.map(lambda x: jnp.concatenate([x] * count), shared)
        parts = (jnp.split(x, count) for x in self.decoder(jnp.concatenate(latents), *context))
        return [list(scales) for scales in zip(*parts, strict=True)]

    def whole_l1(self, scales: Scales) -> Float[Array, ""]:
        everywhere = jnp.ones_like(self.visible)
        return self.weights.appearance * losses.appearance(scales, self.image, everywhere)

    def visible_l1(self, scales: Scales) -> Float[Array, ""]:
        return self.weights.appearance * losses.appearance(scales, self.image, self.visible)

    def kl(self, a: Gaussian, b: Gaussian) -> Float[Array, ""]:
        return self.weights.kl * losses.kl(a, b)


def picnet(p: Pass) -> tuple[Fakes, Losses]:
    seen, hidden = p.encode((1 - p.visible) * p.image)
    posterior, prior = p.encoder.posterior(hidden.deep), p.encoder.prior(seen.deep)
    normal = losses.adaptive_prior(p.visible)
    pair = (normal, posterior) if p.weights.kl_direction == "released" else (posterior, normal)
    terms = {"kl_rec": p.kl(*pair), "kl_g": p.kl(jax.lax.stop_gradient(posterior), prior)}
    if not p.weights.adversarial:
        # With no discriminator, the generative path would only repeat app_rec's visible part.
        (rec,) = p.decode(seen, posterior.sample(p.noise[0]))
        return {}, terms | {"app_rec": p.whole_l1(rec)}
    rec, gen = p.decode(seen, posterior.sample(p.noise[0]), prior.sample(p.noise[1]))
    terms |= {"app_rec": p.whole_l1(rec), "app_g": p.visible_l1(gen)}
    return {"critic": gen[-1], "critic_rec": rec[-1]}, terms


def cvae(p: Pass) -> tuple[Fakes, Losses]:
    """With a learned prior or a fixed one."""
    seen, whole = p.encode(p.image)
    posterior = p.encoder.posterior(whole.deep)
    (rec,) = p.decode(seen, posterior.sample(p.noise[0]))
    terms = {"kl_rec": p.kl(posterior, p.encoder.prior(seen.deep)), "app_rec": p.whole_l1(rec)}
    return {"critic": rec[-1]}, terms


def generative_path(p: Pass) -> tuple[Fakes, Losses]:
    """Instance blind, or deterministic when the prior has no spread."""
    (seen,) = p.encode()
    (gen,) = p.decode(seen, p.encoder.prior(seen.deep).sample(p.noise[1]))
    l1 = p.visible_l1 if p.encoder.architecture.objective == "instance_blind" else p.whole_l1
    return {"critic": gen[-1]}, {"app_g": l1(gen)}


def bicycle(p: Pass) -> tuple[Fakes, Losses]:
    """BicycleGAN (Zhu et al., 2017): a cVAE-GAN path, and one that recovers z from its output."""
    seen, whole = p.encode(p.image)
    posterior = p.encoder.posterior(whole.deep)
    rec, gen = p.decode(seen, posterior.sample(p.noise[0]), p.noise[1])
    # The decoder must make z visible; the encoder may not learn to find it where it is hidden.
    frozen = Encoder(p.encoder.architecture).bind(jax.lax.stop_gradient(p.encoder.variables))
    recovered = frozen.posterior(frozen(p.posterior_input(gen[-1])).deep).mean
    return {"critic": gen[-1], "critic_rec": rec[-1]}, {
        "kl_rec": p.kl(posterior, p.encoder.prior(seen.deep)),
        "app_rec": p.whole_l1(rec),
        "latent": p.weights.latent * jnp.abs(recovered - p.noise[1]).mean(),
    }


OBJECTIVES: dict[str, Callable[[Pass], tuple[Fakes, Losses]]] = {
    "picnet": picnet,
    "deterministic": generative_path,
    "cvae": cvae,
    "cvae_fixed_prior": cvae,
    "instance_blind": generative_path,
    "instance_blind_whole": generative_path,
    "bicycle": bicycle,
}
WITH_TWO_CRITICS = ("picnet", "bicycle")
