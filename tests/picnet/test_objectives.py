"""Each objective's losses against its formula in NumPy, with the networks as black boxes."""

import dataclasses
import functools
import types

import jax
import numpy as np
import pytest
from scipy import ndimage, special

from plural_jax.picnet.architecture import PRIORS
from plural_jax.picnet.networks import Critic, Decoder, Encoder
from tests import tiny

IMAGE, VISIBLE, NOISE = tiny.picnet_inputs()
WEIGHTS = tiny.picnet_weights()[1] | {"critic_rec": tiny.picnet_weights(seed=1)[1]["critic"]}


@jax.jit
def _encode(weights, image):
    encoder = Encoder(tiny.ARCHITECTURE).bind({"params": weights})
    features = encoder(image)
    return features, encoder.posterior(features.deep), encoder.learned_prior(features.deep)


_decode = jax.jit(lambda w, *inputs: Decoder(tiny.ARCHITECTURE).apply({"params": w}, *inputs))
_judge = jax.jit(lambda w, image: Critic(tiny.ARCHITECTURE).apply({"params": w}, image))


def encode(image):
    features, q, p = jax.device_get(_encode(WEIGHTS["encoder"], image))
    return types.SimpleNamespace(features=features, q=q, p=p)


def decode(gaussian, noise):
    z = gaussian[0] + gaussian[1] * noise
    features = encode(VISIBLE * IMAGE).features
    return jax.device_get(_decode(WEIGHTS["decoder"], z, features, VISIBLE, VISIBLE * IMAGE))


def judge(name, image):
    return np.asarray(_judge(WEIGHTS[name], image))


def kl(a, b):
    """Integrates a·log(a / b) by Gauss–Hermite quadrature, which is exact for it."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    points = [a[0] + a[1] * np.float64(node) for node in nodes]
    logs = [(((x - b[0]) / b[1]) ** 2 - ((x - a[0]) / a[1]) ** 2) / 2 for x in points]
    return 80 * np.mean(np.average(logs, 0, weights) + np.log(b[1] / a[1]))


def l1(scales, weight):
    total = 0
    for image in scales:
        factor = image.shape[1] / IMAGE.shape[1]
        shrink = functools.partial(ndimage.zoom, zoom=(1, factor, factor, 1), order=1)
        total += np.mean(shrink(weight) * np.abs(image - shrink(IMAGE)))
    return 20 * total


def gan(name, fake, target=1):
    own, generators = {"critic": ("img_d", "ad_g"), "critic_rec": ("img_d_rec", "ad_rec")}[name]
    on_real, on_fake = judge(name, IMAGE), judge(name, fake)
    return {
        own: (np.mean((on_real - 1) ** 2) + np.mean(on_fake**2)) / 2,
        generators: np.mean((on_fake - target) ** 2),
    }


def formula(objective, kl_direction="released"):
    prior, standard = encode(VISIBLE * IMAGE).p, (0.0, 1.0)
    whole = np.ones_like(VISIBLE)
    if objective == "picnet":
        q = encode((1 - VISIBLE) * IMAGE).q
        normal = 0.0, special.expit(8 * (0.8 + 1e-5 - VISIBLE.mean((1, 2, 3), keepdims=True)))
        rec, gen = decode(q, NOISE[0]), decode(prior, NOISE[1])
        return {
            "kl_rec": kl(normal, q) if kl_direction == "released" else kl(q, normal),
            "kl_g": kl(q, prior),
            "app_rec": l1(rec, whole),
            "app_g": l1(gen, VISIBLE),
            **gan("critic", gen[-1]),
            **gan("critic_rec", rec[-1], judge("critic_rec", IMAGE)),
        }
    if objective in ("deterministic", "instance_blind", "instance_blind_whole"):
        gen = decode((0.0, 0.0) if objective == "deterministic" else prior, NOISE[1])
        weight = VISIBLE if objective == "instance_blind" else whole
        return {"app_g": l1(gen, weight), **gan("critic", gen[-1])}
    q = encode(IMAGE).q
    rec = decode(q, NOISE[0])
    terms = {"kl_rec": kl(q, prior if objective == "cvae" else standard), "app_rec": l1(rec, whole)}
    if objective != "bicycle":
        return terms | gan("critic", rec[-1])
    gen = decode(standard, NOISE[1])[-1]
    latent = np.abs(encode(gen).q.mean - NOISE[1]).mean()
    return terms | {"latent": latent} | gan("critic", gen) | gan("critic_rec", rec[-1])


def all_losses(method, weights):
    stop = jax.lax.stop_gradient
    fakes, losses = method.generate(weights, IMAGE, VISIBLE, NOISE)
    losses |= method.critic_losses(weights, IMAGE, stop(fakes))
    return losses | method.adversarial_losses(stop(weights), IMAGE, fakes)


def assert_losses(losses, expected):
    assert jax.tree.map(float, losses) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("objective", PRIORS)
def test_losses_follow_the_formula_and_their_gradient_lowers_them(objective):
    method = tiny.picnet(dataclasses.replace(tiny.ARCHITECTURE, objective=objective))

    def generators_total(decoder):
        losses = all_losses(method, WEIGHTS | {"decoder": decoder})
        return sum(v for name, v in losses.items() if not name.startswith("img_d")), losses

    evaluate = jax.jit(jax.value_and_grad(generators_total, has_aux=True))
    (before, losses), gradient = jax.device_get(evaluate(WEIGHTS["decoder"]))
    assert_losses(losses, formula(objective))
    stepped = jax.tree.map(lambda w, g: w - 1e-4 * g, WEIGHTS["decoder"], gradient)
    assert evaluate(stepped)[0][0] < before

    state = jax.eval_shape(method.init, jax.random.key(0))
    after, logged = jax.eval_shape(method.step, state, IMAGE, VISIBLE, NOISE)
    assert after == state and logged.keys() == losses.keys()


def test_the_papers_kl_direction():
    losses = jax.jit(functools.partial(all_losses, tiny.picnet(kl_direction="paper")))(WEIGHTS)
    assert_losses(losses, formula("picnet", "paper"))


def test_the_prior_follows_the_posterior_and_not_the_reverse():
    def kl_g(weights):
        return tiny.picnet().generate(weights, IMAGE, VISIBLE, NOISE)[1]["kl_g"]

    gradient = jax.jit(jax.grad(kl_g))(WEIGHTS)["encoder"]
    assert not any(np.any(leaf) for leaf in jax.tree.leaves(gradient["posterior_head"]))
    assert all(np.any(leaf) for leaf in jax.tree.leaves(gradient["prior_head"]))
