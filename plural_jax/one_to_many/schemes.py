"""The three ways to set M generators against one discriminator."""

import dataclasses
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.errors import require, require_one_of

SCHEMES = ("hybrid_fake", "cascading", "multiclass")

# The discriminator, with its weights and the source bound. It scores k batches, each by itself.
Judge = Callable[[Float[Array, "k *samples"]], Float[Array, "k *patches scores"]]


@dataclasses.dataclass(frozen=True)
class LossWeights:
    """The fields of `config.loss`."""

    l1: float = 100.0
    saturating: bool = False  # the appendix's log(1 - D_real), in place of -log D_real

    def __post_init__(self) -> None:
        require(0 <= self.l1 < math.inf, "loss.l1", self.l1, "0 or more")


def score_count(scheme: str, generators: int) -> int:
    """Returns how many scores the discriminator gives each patch."""
    require_one_of("scheme", scheme, SCHEMES)
    return generators if scheme == "multiclass" else 1


def log_probabilities(scores: Float[Array, "*patches n"]) -> Float[Array, "*patches n+1"]:
    """Returns log D_real, log D_1, ..., log D_n from the scores log(D_real / D_m).

    A softmax over n + 1 classes has n degrees of freedom. In this form, one score is exactly
    pix2pix's sigmoid.
    """
    return jax.nn.log_softmax(jnp.concatenate([jnp.zeros_like(scores[..., :1]), -scores], -1))


def discriminator_loss(
    scheme: str,
    judge: Judge,
    targets: Float[Array, "n *samples"],
    outputs: Float[Array, "m *samples"],
) -> Float[Array, ""]:
    real, fake = _shown(scheme, targets), _shown(scheme, outputs)
    log_d = _mean_each(log_probabilities(judge(jnp.concatenate([real, fake]))))
    real_term, on_fakes = -log_d[: len(real), 0].mean(), log_d[len(real) :, 1:]
    if scheme == "multiclass":  # eqs. 18-19: generator m's output belongs to class m
        return real_term - jnp.trace(on_fakes)
    return (real_term - on_fakes.mean()) / 2


def adversarial_losses(
    scheme: str, judge: Judge, outputs: Float[Array, "m *samples"], saturating: bool = False
) -> Float[Array, "m"]:
    """Returns each generator's adversarial term. The generators descend the sum.

    Under hybrid_fake that counts the one shared term M times, which hands each generator the
    gradient at the mean image undivided, as the authors' code does.
    """
    log_d = log_probabilities(judge(_shown(scheme, outputs)))
    terms = jax.nn.logsumexp(log_d[..., 1:], -1, keepdims=True) if saturating else -log_d[..., :1]
    return jnp.broadcast_to(_mean_each(terms)[:, 0], len(outputs))


def _shown(scheme: str, images: Float[Array, "m *samples"]) -> Float[Array, "k *samples"]:
    return images.mean(0, keepdims=True) if scheme == "hybrid_fake" else images


def _mean_each(values: Float[Array, "k *patches n"]) -> Float[Array, "k n"]:
    return values.mean(range(1, values.ndim - 1))
