"""The schemes against their formulas, with a linear discriminator and gradients done by hand."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax

from plural_jax.one_to_many import schemes

BATCH, PIXELS = 5, 4


def problem(scheme, m):
    rng = np.random.default_rng(m)
    weights = rng.normal(size=(PIXELS, m if scheme == "multiclass" else 1))
    return weights, *rng.normal(size=(2, m, BATCH, PIXELS))


def computed(scheme, weights, targets, outputs, saturating=False):
    """Returns D's loss and its gradient in the weights, then G's and its gradient in the images."""

    def of_discriminator(w):
        return schemes.discriminator_loss(scheme, lambda x: x @ w, targets, outputs)

    def of_generators(images):
        return schemes.adversarial_losses(scheme, lambda x: x @ weights, images, saturating).sum()

    @jax.jit
    def both(weights, outputs):
        return (
            *jax.value_and_grad(of_discriminator)(weights),
            *jax.value_and_grad(of_generators)(outputs),
        )

    return both(weights, outputs)


def pix2pix(weights, real, fake):
    """The same four for one pair under a sigmoid."""
    on_real, on_fake = expit(real @ weights), expit(fake @ weights)
    return (
        -(np.log(on_real).mean() + np.log(1 - on_fake).mean()) / 2,
        (real.T @ (on_real - 1) + fake.T @ on_fake) / (2 * BATCH),
        -np.log(on_fake).mean(),
        (on_fake - 1) @ weights.T / BATCH,
    )


def assert_all_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("m", [1, 3])
def test_hybrid_fake_hands_each_generator_the_gradient_at_the_mean_undivided(m):
    weights, targets, outputs = problem("hybrid_fake", m)
    d_loss, d_gradient, g_loss, at_mean = pix2pix(weights, targets.mean(0), outputs.mean(0))
    # The chain rule alone would give each generator at_mean / m.
    expected = d_loss, d_gradient, m * g_loss, np.stack([at_mean] * m)
    assert_all_close(computed("hybrid_fake", weights, targets, outputs), expected)


@pytest.mark.parametrize("m", [1, 3])
def test_cascading_averages_the_pairs_and_gives_each_generator_its_own_term(m):
    weights, targets, outputs = problem("cascading", m)
    pairs = [pix2pix(weights, real, fake) for real, fake in zip(targets, outputs, strict=True)]
    d_loss, d_gradient, g_loss, g_gradient = map(np.array, zip(*pairs, strict=True))
    expected = d_loss.mean(), d_gradient.mean(0), g_loss.sum(), g_gradient
    assert_all_close(computed("cascading", weights, targets, outputs), expected)


@pytest.mark.parametrize(("m", "saturating"), [(1, False), (3, False), (3, True)])
def test_multiclass_averages_the_real_terms_and_sums_the_fake_ones(m, saturating):
    weights, targets, outputs = problem("multiclass", m)
    class_weights = np.concatenate([np.zeros((PIXELS, 1)), -weights], 1)
    labels = np.eye(m + 1)
    d_loss = d_gradient = g_loss = 0
    g_gradient = []
    for k, (real, fake) in enumerate(zip(targets, outputs, strict=True), start=1):
        on_real, on_fake = softmax(real @ class_weights, 1), softmax(fake @ class_weights, 1)
        d_loss -= np.log(on_real[:, 0]).mean() / m + np.log(on_fake[:, k]).mean()
        d_gradient += (real.T @ (on_real - labels[0]) / m + fake.T @ (on_fake - labels[k])) / BATCH
        d_real = on_fake[:, :1]
        g_loss += np.log(1 - d_real).mean() if saturating else -np.log(d_real).mean()
        factor = d_real / (1 - d_real) if saturating else 1
        g_gradient.append(factor * (on_fake - labels[0]) @ class_weights.T / BATCH)
    expected = d_loss, -d_gradient[:, 1:], g_loss, g_gradient
    assert_all_close(computed("multiclass", weights, targets, outputs, saturating), expected)


def test_multiclass_with_one_generator_is_pix2pix_but_for_a_scale_that_adam_ignores():
    weights, targets, outputs = problem("multiclass", 1)
    d_loss, d_gradient, g_loss, g_gradient = pix2pix(weights, targets[0], outputs[0])
    expected = 2 * d_loss, 2 * d_gradient, g_loss, g_gradient[None]
    assert_all_close(computed("multiclass", weights, targets, outputs), expected)


@pytest.mark.parametrize("scheme", schemes.SCHEMES)
def test_a_certain_discriminator_gives_finite_losses_and_gradients(scheme):
    weights, targets, outputs = problem(scheme, 2)
    for value in computed(scheme, 1e4 * weights, targets, outputs, saturating=True):
        assert np.isfinite(value).all()


@pytest.mark.parametrize(("m", "minimum"), [(1, -1.386294), (2, -1.909543), (3, -2.249341)])
def test_multiclass_training_reaches_the_optimum_of_the_appendix(m, minimum):
    """Both players descend the scheme's exact expected losses over three symbols."""
    data = jnp.array([0.6, 0.3, 0.1])
    draws = np.array(list(itertools.product(range(3), repeat=1 + m)))  # a target, then M outputs

    def expected(loss, scores, logits):
        shares = jnp.concatenate([data[None], jax.nn.softmax(logits)])
        chances = shares[np.arange(1 + m)[None], draws].prod(1)
        return chances @ jax.vmap(lambda draw: loss(lambda x: scores[x], draw[:, None]))(draws)

    def d_loss(judge, draw):
        return schemes.discriminator_loss("multiclass", judge, draw[:1], draw[1:])

    def g_loss(judge, draw):
        return schemes.adversarial_losses("multiclass", judge, draw[1:], saturating=True).sum()

    def step(_, players):
        scores, logits = players
        scores -= 2.0 * jax.grad(expected, 1)(d_loss, scores, logits)
        logits -= 0.3 * jax.grad(expected, 2)(g_loss, scores, logits)
        return scores, logits

    @jax.jit
    def train(start):
        scores, logits = jax.lax.fori_loop(0, 3000, step, (jnp.zeros((3, m)), start))
        log_d = schemes.log_probabilities(scores)
        objective = data @ log_d[:, 0] + expected(g_loss, scores, logits)
        return objective, jnp.exp(log_d), jax.nn.softmax(logits)

    start = np.random.default_rng(0).normal(size=(m, 3)).astype(np.float32)
    assert np.abs(softmax(start, 1).mean(0) - data).max() > 0.1
    objective, discriminator, generators = map(np.asarray, train(start))
    assert objective == pytest.approx(minimum, abs=1e-5)
    np.testing.assert_allclose(generators.mean(0), data, atol=1e-3)
    best = np.vstack([data, generators]) / (np.asarray(data) + generators.sum(0))
    np.testing.assert_allclose(discriminator.T, best, atol=1e-3)
