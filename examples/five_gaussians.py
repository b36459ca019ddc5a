"""MAD-GAN's toy check of the multiclass scheme: do four generators cover five Gaussians?

    python examples/five_gaussians.py --out five_gaussians.png

Needs matplotlib.
"""

import argparse
import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training.train_state import TrainState
from jaxtyping import Array, Float, PRNGKeyArray
from matplotlib.figure import Figure
from scipy import stats

from plural_jax.one_to_many import schemes

MEANS = np.array([10.0, 20, 60, 80, 110])
DEVIATIONS = np.array([3.0, 3, 2, 2, 1])
GENERATORS, LATENT, BATCH = 4, 64, 128
# The networks work in these units about the data's mean.
UNIT = 10
SPREAD = 10  # so that every generator starts over the whole range

Players = tuple[TrainState, TrainState]


class Perceptron(nn.Module):
    """Two shared hidden layers, then one output for each generator."""

    @nn.compact
    def __call__(self, x: Float[Array, "*b features"]) -> Float[Array, "*b generators"]:
        for _ in range(2):
            x = nn.leaky_relu(nn.Dense(128, bias_init=nn.initializers.normal(0.5))(x), 0.2)
        return nn.Dense(GENERATORS)(x)


def generate(params: dict, key: PRNGKeyArray, count: int) -> Float[Array, "generators count 1"]:
    z = jax.random.uniform(key, (count, LATENT), minval=-1)
    return SPREAD * jnp.asarray(Perceptron().apply(params, z)).T[..., None]


def draw_data(key: PRNGKeyArray) -> Float[Array, "1 b 1"]:
    mode_key, noise_key = jax.random.split(key)
    mode = jax.random.randint(mode_key, (1, BATCH, 1), 0, len(MEANS))
    noise = jnp.asarray(DEVIATIONS)[mode] * jax.random.normal(noise_key, mode.shape)
    return (jnp.asarray(MEANS)[mode] + noise - MEANS.mean()) / UNIT


def train_step(players: Players, key: PRNGKeyArray) -> tuple[Players, None]:
    generators, discriminator = players
    data_key, latent_key = jax.random.split(key)

    def judge(params: dict) -> schemes.Judge:
        return functools.partial(discriminator.apply_fn, params)

    def discriminator_loss(params: dict) -> Float[Array, ""]:
        outputs = generate(generators.params, latent_key, BATCH)
        return schemes.discriminator_loss("multiclass", judge(params), draw_data(data_key), outputs)

    def generator_loss(params: dict) -> Float[Array, ""]:
        outputs = generate(params, latent_key, BATCH)
        return schemes.adversarial_losses("multiclass", judge(discriminator.params), outputs).sum()

    gradients = jax.grad(discriminator_loss)(discriminator.params)
    discriminator = discriminator.apply_gradients(grads=gradients)
    gradients = jax.grad(generator_loss)(generators.params)
    return (generators.apply_gradients(grads=gradients), discriminator), None


@functools.partial(jax.jit, static_argnums=0)
def train_and_sample(steps: int, seed: int) -> Float[Array, "generators count"]:
    def player(key: PRNGKeyArray, features: int, rate: float) -> TrainState:
        params = Perceptron().init(key, jnp.zeros((1, features)))
        adam = optax.adam(optax.linear_schedule(rate, 0, steps), 0.5)
        return TrainState.create(apply_fn=Perceptron().apply, params=params, tx=adam)

    keys = jax.random.split(jax.random.key(seed), 3 + steps)
    players = player(keys[0], LATENT, 6e-5), player(keys[1], 1, 4e-3)
    (generators, _), _ = jax.lax.scan(train_step, players, keys[3:])
    return generate(generators.params, keys[2], 20_000)[..., 0] * UNIT + MEANS.mean()


def plot(samples: Float[np.ndarray, "generators count"], path: str) -> None:
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    axes = figure.subplots()
    labels = [f"generator {m}" for m in range(GENERATORS)]
    axes.hist(list(samples), 200, range=(-5, 125), density=True, stacked=True, label=labels)
    x = np.linspace(-5, 125, 1000)
    axes.plot(x, stats.norm.pdf(x[:, None], MEANS, DEVIATIONS).mean(1), "k", lw=1, label="data")
    axes.set(xlabel="x", ylabel="density")
    axes.legend(loc="upper left", ncols=3, frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="five_gaussians.png")
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    samples = np.asarray(train_and_sample(args.steps, args.seed))
    for mean, deviation in zip(MEANS, DEVIATIONS, strict=True):
        share = (np.abs(samples - mean) < 2 * deviation).mean()
        print(f"within two deviations of {mean:3.0f}: {share:.1%} of the samples")
    plot(samples, args.out)
    print(f"Wrote {args.out}")


if __name__ == "__main__":
    main()
