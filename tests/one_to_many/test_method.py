import dataclasses
import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import skimage.data

from plural_jax.one_to_many import released
from plural_jax.one_to_many.method import OneToMany
from plural_jax.one_to_many.schemes import SCHEMES, LossWeights
from plural_jax.optimiser import Optimiser
from tests import tiny_translator
from tests.tiny_translator import ARCHITECTURE, SIZE

KEY = jax.random.key(0)
PHOTO = skimage.data.camera()[::4, ::4]


def tiny(scheme="multiclass", **changes):
    method = OneToMany(ARCHITECTURE, scheme, LossWeights(), Optimiser(2e-3, 0.5), 200, SIZE)
    return dataclasses.replace(method, **changes)


@functools.cache
def start(scheme="multiclass"):
    return jax.jit(tiny(scheme).init)(KEY)


@functools.cache
def compiled_step(method):
    return jax.jit(functools.partial(method.train_step, axis_name=None))


def tinted_batch(seed):
    """Returns four crops as grey, with red-tinted and blue-tinted targets."""
    corners = np.random.default_rng(seed).integers(0, 96, (4, 2))
    grey = np.stack([PHOTO[y : y + 32, x : x + 32, None].repeat(3, 2) for y, x in corners])
    tints = np.array([[127, 0, 0], [0, 0, 127]], np.uint8)[None, :, None, None]
    return {"source": grey, "targets": grey[:, None] // 2 + tints, "index": np.arange(4)}


def assert_trees_close(ours, theirs, share):
    """Each leaf must agree to within a share of its largest element."""

    def compare(path, a, b):
        np.testing.assert_allclose(a, b, 0, share * np.abs(b).max(), err_msg=str(path))

    jax.tree.map_with_path(compare, ours, theirs)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_200_steps_give_one_red_and_one_blue_generator(scheme):
    method, state = tiny(scheme), start("multiclass" if scheme == "multiclass" else "cascading")
    for step in range(200):
        state, _ = compiled_step(method)(state, tinted_batch(step), jax.random.key(step))
    batch = tinted_batch(200)
    figures, preview = jax.device_get(jax.jit(method.validate)(state, batch, KEY))
    np.testing.assert_array_equal(preview[:, 0], batch["source"])
    np.testing.assert_array_equal(preview[:, 3:], batch["targets"])
    outputs = preview[:, 1:3].astype(float)
    redness = (outputs[..., 0] - outputs[..., 2]).mean((2, 3))
    assert (redness[:, 0] > 90).all() and (redness[:, 1] < -90).all()  # the targets have ±127
    errors = np.abs(outputs - batch["targets"]).mean((2, 3, 4))
    np.testing.assert_allclose(figures["l1_1"], errors[:, 1], atol=0.1)
    np.testing.assert_allclose(figures["l1"], errors.mean(1), atol=0.1)
    spread = np.abs(outputs[:, 0] - outputs[:, 1]).mean((1, 2, 3))
    np.testing.assert_allclose(figures["spread"], spread, atol=0.1)


def test_two_devices_give_the_step_of_one():
    method, batch = tiny(), tinted_batch(0)
    expected, expected_losses = compiled_step(method)(start(), batch, KEY)
    step = jax.pmap(
        functools.partial(method.train_step, axis_name="i"), "i", in_axes=(None, 0, None)
    )
    halves = {name: x.reshape(2, 2, *x.shape[1:]) for name, x in batch.items()}
    states, losses = jax.device_get(step(start(), halves, KEY))
    jax.tree.map(lambda x: np.testing.assert_array_equal(x[0], x[1]), states)
    state, losses = jax.tree.map(lambda x: x[0], (states, losses))
    assert_trees_close(losses, expected_losses, 1e-5)
    assert_trees_close(state["batch_stats"], expected["batch_stats"], 1e-5)
    for name in ("generators_adam", "discriminator_adam"):  # Adam's first moment is the gradient.
        assert_trees_close(state[name][0].mu, expected[name][0].mu, 1e-3)


def test_bfloat16_keeps_a_float32_state_and_nearly_the_same_losses():
    _, expected = compiled_step(tiny())(start(), tinted_batch(0), KEY)
    state, losses = compiled_step(tiny(dtype=jnp.bfloat16))(start(), tinted_batch(0), KEY)
    assert {leaf.dtype.name for leaf in jax.tree.leaves((state, losses))} == {"float32", "int32"}
    assert_trees_close(losses, expected, 0.02)


def test_the_parallel_step_lowers_for_tpu_with_every_convolution_in_bfloat16():
    architecture = dataclasses.replace(ARCHITECTURE, generators=3, shared_encoder=True)
    method = tiny(architecture=architecture, dtype=jnp.bfloat16)
    step = jax.pmap(
        functools.partial(method.train_step, axis_name="i"), "i", in_axes=(None, 0, None)
    )
    batch = {
        "source": jax.ShapeDtypeStruct((2, 1, *SIZE, 3), np.uint8),
        "targets": jax.ShapeDtypeStruct((2, 1, 3, *SIZE, 3), np.uint8),
        "index": jax.ShapeDtypeStruct((2, 1), np.int32),
    }
    state = jax.eval_shape(method.init, KEY)
    module = jax.export.export(jax.jit(step), platforms=["tpu"])(state, batch, KEY).mlir_module()
    assert "all_reduce" in module
    assert set(re.findall(r"stablehlo.convolution.*: \(tensor<[\dx]+(\w+)>", module)) == {"bf16"}


def test_one_generator_trains_as_pytorch_pix2pix_does(monkeypatch):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    peer = tiny_translator.narrow_peer(monkeypatch)
    generator, critic = peer.UNet(), peer.patchgan()
    monkeypatch.setattr(peer, "UNet", lambda: generator)
    monkeypatch.setattr(peer, "patchgan", lambda: critic)

    def peer_weights():
        # The released layout lists the same tensors in the same order, but nested.
        values = [tensor.numpy().copy() for tensor in generator.state_dict().values()]
        return released.convert(
            {"G": dict(zip(tiny_translator.narrow_pix2pix(), values, strict=True))}
        )

    architecture, weights = peer_weights()
    architecture = dataclasses.replace(architecture, dropout_layers="")
    optimiser = Optimiser(2e-4, 0.5)
    method = OneToMany(architecture, "cascading", LossWeights(), optimiser, 3, (256, 256))
    state = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), jax.eval_shape(method.init, KEY))
    state = method.with_weights(state, weights)
    tensors = {f"model.{name}": t.numpy().copy() for name, t in critic.state_dict().items()}
    state["discriminator"] = tiny_translator.discriminator_variables(tensors)["params"]

    source, target = skimage.data.astronaut()[::2, ::2], skimage.data.coffee()[:256, :256]
    batch = {"source": source[None], "targets": target[None, None], "index": np.arange(1)}
    pair = [torch.tensor(x).permute(2, 0, 1)[None] / 127.5 - 1 for x in (source, target)]
    peer_step = peer.make_train_step("cpu")
    for _ in range(3):
        state, losses = compiled_step(method)(state, batch, KEY)
        ours = float(losses["adversarial"] + losses["l1"])
        assert ours == pytest.approx(peer_step(*pair).item(), rel=1e-4)
    assert_trees_close(state["batch_stats"], peer_weights()[1]["batch_stats"], 1e-2)
