"""Adam or Muon, and the schedule, for both methods."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike
from jaxtyping import Array, Float

from plural_jax.errors import require

# The root mean square of a Muon step, over the rate. It is Adam's, so that one rate suits both.
_MUON_RMS = 0.2


@dataclasses.dataclass(frozen=True)
class Optimiser:
    """The fields of `config.optimiser`."""

    learning_rate: float = 1e-4
    beta1: float = 0.0
    beta2: float = 0.999
    warmup_steps: int = 0
    decay_share: float = 0.0  # the rate falls linearly to zero over this last share of the run
    muon: bool = False  # orthogonalises the steps of the kernels; Adam takes the rest

    def __post_init__(self) -> None:
        rate = self.learning_rate
        require(0 < rate < math.inf, "optimiser.learning_rate", rate, "positive")
        require(0 <= self.beta1 < 1, "optimiser.beta1", self.beta1, "in [0, 1)")
        require(0 <= self.beta2 < 1, "optimiser.beta2", self.beta2, "in [0, 1)")
        require(self.warmup_steps >= 0, "optimiser.warmup_steps", self.warmup_steps, "0 or more")
        require(0 <= self.decay_share <= 1, "optimiser.decay_share", self.decay_share, "in [0, 1]")

    def rate(self, step: ArrayLike, num_steps: int) -> Float[Array, ""]:
        """Returns the learning rate once `step` steps are done."""
        done = jnp.asarray(step, jnp.float32)
        share = jnp.minimum((done + 1) / (self.warmup_steps + 1), 1)
        # Without decay the step does not depend on num_steps, so a longer run compiles nothing.
        if self.decay_share:
            share *= jnp.clip((num_steps - done) / (self.decay_share * num_steps), 0, 1)
        return self.learning_rate * share

    def build(self, num_steps: int) -> optax.GradientTransformation:
        rate = functools.partial(self.rate, num_steps=num_steps)
        if not self.muon:
            return optax.adam(rate, self.beta1, self.beta2)
        return optax.contrib.muon(
            rate,
            beta=self.beta1,
            adam_b1=self.beta1,
            adam_b2=self.beta2,
            consistent_rms=_MUON_RMS,
            muon_weight_dimension_numbers=functools.partial(jax.tree.map, _as_matrix),
        )


def _as_matrix(weight: Float[Array, "..."]) -> optax.contrib.MuonDimensionNumbers | None:
    """Leaves out all but kernels, and the heads that put out RGB or a score."""
    is_kernel = weight.ndim == 4 and weight.shape[3] > 3
    return optax.contrib.MuonDimensionNumbers((0, 1, 2), 3) if is_kernel else None
