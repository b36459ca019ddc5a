"""The one-to-many cGAN's training step and validation."""

import dataclasses

import jax
import jax.numpy as jnp
import optax
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PRNGKeyArray, UInt8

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
from plural_jax.one_to_many import schemes
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.networks import Discriminator, Generators, blank_generators, randomised
from plural_jax.one_to_many.schemes import LossWeights
from plural_jax.optimiser import Optimiser


@dataclasses.dataclass(frozen=True)
class OneToMany:
    """A `Method`. A batch holds uint8 "source" [b, h, w, 3] and "targets" [b, m, h, w, 3]."""

    architecture: Architecture
    scheme: str
    loss: LossWeights
    optimiser: Optimiser
    num_steps: int
    size: tuple[int, int]
    dtype: DTypeLike = jnp.float32

    def __post_init__(self) -> None:
        self.architecture.check_size(self.size)
        self.discriminator()

    def discriminator(self, axis_name: str | None = None) -> Discriminator:
        scores = schemes.score_count(self.scheme, self.architecture.generators)
        return Discriminator(self.architecture.discriminator_width, scores, axis_name=axis_name)

    def init(self, key: PRNGKeyArray) -> State:
        generators = blank_generators(self.architecture)
        source, images = (
            jax.ShapeDtypeStruct((*batch, *self.size, 3), jnp.float32) for batch in ((1,), (1, 1))
        )
        discriminator = self.discriminator().lazy_init(key, source, images, mutable="params")
        players = {"generators": generators["params"], "discriminator": discriminator["params"]}
        adam = self.optimiser.build(self.num_steps)
        moments = {f"{name}_adam": adam.init(params) for name, params in players.items()}
        return randomised(players, key) | moments | {"batch_stats": generators["batch_stats"]}

    def train_step(
        self, state: State, batch: Batch, key: PRNGKeyArray, axis_name: str | None
    ) -> tuple[State, Losses]:
        source, targets = self._images(batch)
        keys = example_keys(key, batch)

        def generate(params: Params) -> tuple[Float[Array, "m b h w 3"], Params]:
            variables = {"params": params, "batch_stats": state["batch_stats"]}
            generators = Generators(self.architecture, axis_name=axis_name)
            outputs, statistics = generators.apply(variables, source, keys, mutable="batch_stats")
            return outputs, dict(statistics)

        def judge(params: Params) -> schemes.Judge:
            discriminator = self.discriminator(axis_name)
            return lambda images: jnp.asarray(
                discriminator.apply({"params": params}, source, images)
            )

        def descend(name: str, gradients: Params) -> State:
            updates, moments = self.optimiser.build(self.num_steps).update(
                device_mean(gradients, axis_name), state[f"{name}_adam"], state[name]
            )
            return {name: optax.apply_updates(state[name], updates), f"{name}_adam": moments}

        # One pass through the generators serves both players: it is pulled back after D steps.
        outputs, pull_back, statistics = jax.vjp(generate, state["generators"], has_aux=True)
        discriminator_loss, gradients = jax.value_and_grad(
            lambda params: schemes.discriminator_loss(self.scheme, judge(params), targets, outputs)
        )(state["discriminator"])
        stepped = descend("discriminator", gradients)

        def generator_loss(outputs: Float[Array, "m b h w 3"]) -> tuple[Float[Array, ""], Losses]:
            adversarial = schemes.adversarial_losses(
                self.scheme, judge(stepped["discriminator"]), outputs, self.loss.saturating
            )
            l1 = self.loss.l1 * jnp.abs(outputs - targets).mean((1, 2, 3, 4))
            return (adversarial + l1).sum(), _each("adversarial", adversarial) | _each("l1", l1)

        at_outputs, losses = jax.grad(generator_loss, has_aux=True)(outputs)
        stepped |= descend("generators", *pull_back(at_outputs))
        losses["discriminator"] = discriminator_loss
        return stepped | statistics, device_mean(losses, axis_name)

    def validate(
        self, state: State, batch: Batch, key: PRNGKeyArray
    ) -> tuple[dict[str, Float[Array, "b"]], UInt8[Array, "b panels h w 3"]]:
        """Scores what `translate` would give, in levels of 255."""
        source, targets = self._images(batch)
        generators = Generators(self.architecture, self.architecture.test_statistics)
        outputs = jnp.asarray(
            generators.apply(self.weights(state), source, example_keys(key, batch))
        )
        figures = _each("l1", 127.5 * jnp.abs(outputs - targets).mean((2, 3, 4)))
        if len(outputs) > 1:
            first, second = jnp.triu_indices(len(outputs), 1)
            figures["spread"] = 127.5 * jnp.abs(outputs[first] - outputs[second]).mean((0, 2, 3, 4))
        panels = [batch["source"][:, None], to_uint8(outputs).swapaxes(0, 1), batch["targets"]]
        return figures, jnp.concatenate(panels, 1)

    def weights(self, state: State) -> Params:
        return {"params": state["generators"], "batch_stats": state["batch_stats"]}

    def with_weights(self, state: State, weights: Params) -> State:
        return state | {"generators": weights["params"], "batch_stats": weights["batch_stats"]}

    def _images(self, batch: Batch) -> tuple[Float[Array, "b h w 3"], Float[Array, "m b h w 3"]]:
        source = to_float(batch["source"]).astype(self.dtype)
        return source, to_float(batch["targets"].swapaxes(0, 1))


def _each(name: str, values: Float[Array, "m *b"]) -> dict[str, Float[Array, "*b"]]:
    """Returns the mean over the generators and, if there are several, each one's own value."""
    own = {f"{name}_{m}": value for m, value in enumerate(values)} if len(values) > 1 else {}
    return {name: values.mean(0)} | own
