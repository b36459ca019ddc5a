"""What the training loop needs from a method. Every function here is pure."""

from collections.abc import Mapping
from typing import Any, Protocol

import jax
from jaxtyping import Array, Float, PRNGKeyArray, UInt8

# Nested dicts of arrays; optimiser states inside a State may be optax's tuples.
Params = dict[str, Any]
State = dict[str, Any]
# One device's examples. Images are uint8, and "index" is each example's place in the global batch.
Batch = Mapping[str, Array]
Losses = dict[str, Float[Array, ""]]


class Method(Protocol):
    def init(self, key: PRNGKeyArray) -> State:
        """Returns everything that a checkpoint must hold."""

    def train_step(
        self, state: State, batch: Batch, key: PRNGKeyArray, axis_name: str | None
    ) -> tuple[State, Losses]:
        """Takes one step, averaged over `axis_name`. Every device gets the same `key`."""

    def validate(
        self, state: State, batch: Batch, key: PRNGKeyArray
    ) -> tuple[dict[str, Float[Array, "b"]], UInt8[Array, "b panels h w 3"]]:
        """Returns each example's figures, and its row of the preview."""

    def weights(self, state: State) -> Params:
        """Returns what a model file holds."""

    def with_weights(self, state: State, weights: Params) -> State:
        """Returns a fresh `state` that starts from a model file's weights."""


def example_keys(key: PRNGKeyArray, batch: Batch) -> PRNGKeyArray:
    """Returns a key for each example that does not depend on how the batch is split."""
    return jax.vmap(jax.random.fold_in, (None, 0))(key, batch["index"])


def device_mean(tree: Any, axis_name: str | None) -> Any:
    return tree if axis_name is None else jax.lax.pmean(tree, axis_name)


def to_float(pixels: UInt8[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Maps 0..255 to [-1, 1]."""
    return pixels.astype("float32") / 127.5 - 1


def to_uint8(image: Float[Array, "*shape"]) -> UInt8[Array, "*shape"]:
    return ((image.astype("float32") + 1) * 127.5).round().clip(0, 255).astype("uint8")
