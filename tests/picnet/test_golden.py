"""The full-size networks against the authors' released program."""

import jax
import numpy as np
import pytest
from flax import traverse_util

from plural_jax.layers.spectral_norm import normalise
from plural_jax.optimiser import Optimiser
from plural_jax.picnet import released
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.loss_weights import LossWeights
from plural_jax.picnet.method import PicNet
from plural_jax.picnet.networks import Critic, Decoder, Encoder, weight_shapes
from tests.reference import recipe

GOLDEN = np.load(recipe.HERE / "picnet_golden.npz")
PAPER = Architecture()
METHOD = PicNet(PAPER, LossWeights(), Optimiser(), 3, (recipe.HEIGHT, recipe.WIDTH))
NETWORKS = released.NETWORKS | {"D_rec": "critic_rec"}
LOSSES = {name.removeprefix("loss/") for name in GOLDEN if name.startswith("loss/")}


def assert_close(actual, name, rtol=1e-4):
    np.testing.assert_allclose(actual, GOLDEN[name], rtol=rtol, atol=1e-5, err_msg=name)


@pytest.fixture(scope="module")
def checkpoint():
    params, vectors = {}, {}
    for theirs, ours in NETWORKS.items():
        tensors = recipe.state_dict(theirs)
        params[ours], vectors[ours] = released.read_network(theirs[0], tensors, PAPER)
    return params, vectors


def test_parameter_counts_are_the_published_ones():
    shapes = weight_shapes(PAPER)
    counts = {name: sum(leaf.size for leaf in jax.tree.leaves(shapes[name])) for name in shapes}
    assert counts == {"encoder": 3_604_224, "decoder": 2_374_016, "critic": 1_099_554}


def test_outputs(checkpoint):
    @jax.jit
    def run(params, vectors, image, visible, noise):
        weights = {name: {"params": w} for name, w in normalise(params, vectors)[0].items()}
        encoder = Encoder(PAPER).bind(weights["encoder"])
        decoder = Decoder(PAPER).bind(weights["decoder"])
        seen = encoder(visible * image)
        q, p = encoder.posterior(encoder((1 - visible) * image).deep), encoder.prior(seen.deep)
        context = seen, visible, visible * image
        return {
            "posterior_mean": q.mean,
            "posterior_std": q.std,
            "prior_mean": p.mean,
            "prior_std": p.std,
            "rec_1": decoder(q.sample(noise[0]), *context)[1],
            "D_real": Critic(PAPER).apply(weights["critic"], image),
            "D_rec_real": Critic(PAPER).apply(weights["critic_rec"], image),
        } | {f"gen_{n}": x for n, x in enumerate(decoder(p.sample(noise[1]), *context))}

    for name, value in run(*checkpoint, *recipe.inputs()).items():
        assert_close(value, name)


def test_losses_and_gradient_norms(checkpoint):
    def total(params, vectors, image, visible, noise):
        weights, stop = normalise(params, vectors)[0], jax.lax.stop_gradient
        fakes, losses = METHOD.generate(weights, image, visible, noise)
        losses |= METHOD.critic_losses(weights, image, stop(fakes))
        losses |= METHOD.adversarial_losses(stop(weights), image, fakes)
        return sum(losses.values()), losses

    run, (image, visible, noise) = jax.jit(jax.grad(total, has_aux=True)), recipe.inputs()
    _, losses = run(*checkpoint, image, visible, noise)
    assert losses.keys() == LOSSES
    for name, value in losses.items():
        assert_close(value, f"loss/{name}")

    def mismatches(image):
        gradients, _ = run(*checkpoint, image, visible, noise)
        norms = {
            f"{theirs}/{released.checkpoint_name(theirs, path)}": np.linalg.norm(np.float64(g))
            for theirs, ours in NETWORKS.items()
            for path, g in traverse_util.flatten_dict(gradients[ours]).items()
        }
        expected = dict(zip(GOLDEN["grad_names"], GOLDEN["grad_norms"], strict=True))
        assert norms.keys() == {name for name in expected if not name.endswith(("_u", "_v"))}
        return [n for n in norms if not np.isclose(norms[n], expected[n], rtol=1e-4, atol=1e-5)]

    # The gradient has a jump within rounding of these inputs, as at a LeakyReLU's corner, and the
    # compiler decides the side. So every norm must match at the image, or all one last bit from it.
    ways = np.random.default_rng(0).choice(np.float32([-2, 2]), (7, *image.shape))
    nearby = [image, *np.nextafter(image[None], ways)]
    assert any(not mismatches(x) for x in nearby), mismatches(image)


def test_three_training_steps(checkpoint):
    params, vectors = checkpoint
    state = jax.jit(METHOD.state_from)(params)
    for player in (state["generator"], state["critics"]):
        player["vectors"] = {name: vectors[name] for name in player["vectors"]}
    step, rows = jax.jit(METHOD.step), []
    for _ in range(3):
        state, losses = step(jax.device_get(state), *recipe.inputs())
        rows.append(losses)
    for name in LOSSES:
        assert_close([row[name] for row in rows], f"steps/{name}", rtol=1e-3)
