"""PICNet as the training loop sees it."""

import dataclasses

import jax
import jax.numpy as jnp
import optax
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PRNGKeyArray, UInt8

from plural_jax.layers import spectral_norm
from plural_jax.method import (
    Batch,
    Losses,
    Params,
    State,
    device_mean,
    example_keys,
    to_float,
    to_uint8,
)
from plural_jax.optimiser import Optimiser
from plural_jax.picnet import sampling
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.initialisation import initialise
from plural_jax.picnet.loss_weights import LossWeights
from plural_jax.picnet.losses import squared
from plural_jax.picnet.networks import Critic, Decoder, Encoder, weight_shapes
from plural_jax.picnet.objectives import OBJECTIVES, WITH_TWO_CRITICS, Fakes, Pass

PREVIEW_SAMPLES = 4
# Each discriminator's own loss, and the generator's against it.
LOSS_NAMES = {"critic": ("img_d", "ad_g"), "critic_rec": ("img_d_rec", "ad_rec")}


@dataclasses.dataclass(frozen=True)
class PicNet:
    """A `Method`. Batches hold "image" and "hole".

    The state holds the "step", the generator's "average" weights, and the "generator" and the
    "critics", each with its "params", the "vectors" of its power iteration and its "adam" state.
    """

    architecture: Architecture
    loss: LossWeights
    optimiser: Optimiser
    num_steps: int
    size: tuple[int, int]
    dtype: DTypeLike = jnp.float32
    average_decay: float = 0.999

    def init(self, key: PRNGKeyArray) -> State:
        shapes = weight_shapes(self.architecture)
        shapes = shapes | {"critic_rec": shapes["critic"]}
        return self.state_from(initialise(shapes, key, self.architecture.initialisation))

    def with_weights(self, state: State, weights: Params) -> State:
        return self.state_from({"critic_rec": weights["critic"]} | weights)

    def state_from(self, params: Params) -> State:
        def player(*names: str) -> State:
            own = {name: params[name] for name in names}
            adam = self.optimiser.build(self.num_steps).init(own)
            return {"params": own, "vectors": spectral_norm.initial_vectors(own), "adam": adam}

        two = self.architecture.objective in WITH_TWO_CRITICS
        generator = player("encoder", "decoder")
        return {
            "step": jnp.zeros((), jnp.int32),
            "generator": generator,
            "critics": player("critic", "critic_rec") if two else player("critic"),
            "average": jax.tree.map(jnp.copy, generator["params"]),
        }

    def weights(self, state: State) -> Params:
        critics = state["critics"]
        params = state["average"] | {"critic": critics["params"]["critic"]}
        vectors = state["generator"]["vectors"] | {"critic": critics["vectors"]["critic"]}
        # The vectors follow the live weights, so they need a few iterations on the averaged ones.
        return spectral_norm.normalise(params, vectors, iterations=10)[0]

    def train_step(
        self, state: State, batch: Batch, key: PRNGKeyArray, axis_name: str | None
    ) -> tuple[State, Losses]:
        visible = (~batch["hole"]).astype(jnp.float32)
        noise = self._noise(key, batch, 2)
        return self.step(state, to_float(batch["image"]), visible, noise, axis_name)

    def step(
        self,
        state: State,
        image: Float[Array, "b h w 3"],
        visible: Float[Array, "b h w 1"],
        noise: Float[Array, "2 b h/32 w/32 z"],
        axis_name: str | None = None,
    ) -> tuple[State, Losses]:
        """The discriminators step first; the generator's one forward pass then meets them."""
        generator, critics = state["generator"], state["critics"]

        def forward(params: Params) -> tuple[tuple[Fakes, Losses], Params]:
            weights, vectors = spectral_norm.normalise(params, generator["vectors"])
            fakes, losses = self.generate(weights, image, visible, noise)
            share = _ramp(state["step"], 0, self.loss.kl_warmup)
            warmed = {name: share * losses[name] for name in losses if name.startswith("kl")}
            return (fakes, losses | warmed), vectors

        outputs, pull_back, vectors = jax.vjp(forward, generator["params"], has_aux=True)
        fakes, losses = outputs
        d_losses = jax.tree.map(jnp.ones_like, losses)
        d_fakes = jax.tree.map(jnp.zeros_like, fakes)
        if self.loss.adversarial:
            critics, critic_losses = self._train_critics(critics, image, fakes, axis_name)
            judges, advanced = spectral_norm.normalise(critics["params"], critics["vectors"])
            critics |= {"vectors": advanced}
            weight = self.loss.adversarial * _ramp(
                state["step"], self.loss.adversarial_delay, self.loss.adversarial_ramp
            )

            def fool(fakes: Fakes) -> tuple[Array, Losses]:
                terms = self.adversarial_losses(judges, image, fakes)
                terms = {name: weight * term for name, term in terms.items()}
                return sum(terms.values(), jnp.zeros(())), terms

            d_fakes, adversarial_losses = jax.grad(fool, has_aux=True)(fakes)
            losses = losses | critic_losses | adversarial_losses
        (gradients,) = pull_back((d_fakes, d_losses))
        generator = self._update(generator, gradients, vectors, axis_name)

        # A short memory at first, so that the average soon forgets the initial weights.
        step = state["step"] + 1
        decay = jnp.minimum(self.average_decay, step / (step + 9))
        average = optax.incremental_update(generator["params"], state["average"], 1 - decay)
        state = {"step": step, "generator": generator, "critics": critics, "average": average}
        return state, device_mean(losses, axis_name)

    def generate(
        self,
        weights: Params,
        image: Float[Array, "b h w 3"],
        visible: Float[Array, "b h w 1"],
        noise: Float[Array, "2 b h/32 w/32 z"],
    ) -> tuple[Fakes, Losses]:
        encoder = Encoder(self.architecture).bind({"params": weights["encoder"]})
        decoder = Decoder(self.architecture).bind({"params": weights["decoder"]})
        objective = OBJECTIVES[self.architecture.objective]
        return objective(Pass(encoder, decoder, self.loss, self.dtype, image, visible, noise))

    def critic_losses(self, judges: Params, image: Float[Array, "b h w 3"], fakes: Fakes) -> Losses:
        """LSGAN, halved."""
        losses = {}
        for name, fake in fakes.items():
            on_real, on_fake = jnp.split(
                self._judge(judges[name], jnp.concatenate([image, fake])), 2
            )
            losses[LOSS_NAMES[name][0]] = (squared(on_real, 1) + squared(on_fake, 0)) / 2
        return losses

    def adversarial_losses(
        self, judges: Params, image: Float[Array, "b h w 3"], fakes: Fakes
    ) -> Losses:
        """Eq. 11, and eq. 10: PICNet's reconstruction aims at the true image's own scores."""
        losses = {}
        for name, fake in fakes.items():
            matches = (name, self.architecture.objective) == ("critic_rec", "picnet")
            target = self._judge(judges[name], image) if matches else 1
            losses[LOSS_NAMES[name][1]] = squared(self._judge(judges[name], fake), target)
        return losses

    def validate(
        self, state: State, batch: Batch, key: PRNGKeyArray
    ) -> tuple[dict[str, Float[Array, "b"]], UInt8[Array, "b panels h w 3"]]:
        """Scores the first sample, and the difference of two within the hole, on a 0–255 scale."""
        weights, truth, hole = self.weights(state), to_float(batch["image"]), batch["hole"]
        context = sampling.encode(self.architecture, weights, truth, hole, self.dtype)
        samples = jax.lax.map(
            lambda noise: sampling.decode(self.architecture, weights, context, noise),
            self._noise(key, batch, PREVIEW_SAMPLES),
        )
        error, pixels = 127.5 * (samples[0] - truth), (1, 2, 3)
        difference = 127.5 * jnp.abs(samples[0] - samples[1]).mean(pixels)
        figures = {
            "l1": jnp.abs(error).mean(pixels),
            "psnr": 10 * jnp.log10(255**2 / jnp.maximum(jnp.square(error).mean(pixels), 1e-5)),
            "diversity": difference / jnp.maximum(hole.mean(pixels), 1e-9),
        }
        return figures, to_uint8(jnp.stack([context.visible * truth, *samples, truth], 1))

    def _noise(self, key: PRNGKeyArray, batch: Batch, count: int) -> Float[Array, "count b _ _ z"]:
        shape = (count, *self.architecture.latent_shape(*batch["image"].shape[1:3]))
        return jax.vmap(lambda key: jax.random.normal(key, shape), 0, 1)(example_keys(key, batch))

    def _judge(self, weights: Params, images: Float[Array, "b h w 3"]) -> Float[Array, "b _ _ 1"]:
        return Critic(self.architecture).bind({"params": weights})(images.astype(self.dtype))

    def _train_critics(
        self, critics: State, image: Float[Array, "b h w 3"], fakes: Fakes, axis_name: str | None
    ) -> tuple[State, Losses]:
        def total(params: Params) -> tuple[Array, tuple[Losses, Params]]:
            judges, vectors = spectral_norm.normalise(params, critics["vectors"])
            losses = self.critic_losses(judges, image, fakes)
            return sum(losses.values(), jnp.zeros(())), (losses, vectors)

        gradients, (losses, vectors) = jax.grad(total, has_aux=True)(critics["params"])
        return self._update(critics, gradients, vectors, axis_name), losses

    def _update(
        self, player: State, gradients: Params, vectors: Params, axis_name: str | None
    ) -> State:
        optimiser = self.optimiser.build(self.num_steps)
        gradients = device_mean(gradients, axis_name)
        updates, adam = optimiser.update(gradients, player["adam"], player["params"])
        params = optax.apply_updates(player["params"], updates)
        return {"params": params, "vectors": vectors, "adam": adam}


def _ramp(step: Array, delay: int, length: int) -> Float[Array, ""]:
    """Returns 0 for `delay` steps, and then rises to reach 1 after `length` more."""
    return jnp.clip((step + 1 - delay) / (length + 1), 0, 1)
