import dataclasses
import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from plural_jax.method import to_uint8
from plural_jax.runtime import devices
from tests import tiny

KEY = jax.random.key(0)
IMAGE, VISIBLE, _ = tiny.picnet_inputs(count=4)
BATCH = {"image": to_uint8(IMAGE), "hole": VISIBLE == 0, "index": np.arange(4, dtype=np.int32)}
METHOD = tiny.picnet(adversarial_delay=1, adversarial_ramp=3, kl_warmup=1)


@pytest.fixture(scope="module")
def start():
    """A state whose adversarial terms are fully on."""
    state = jax.jit(METHOD.with_weights)({}, tiny.picnet_weights()[1])
    return jax.device_get(state) | {"step": np.int32(4)}


def floats(losses):
    return jax.tree.map(float, losses)


@functools.cache
def compiled_step(method):
    return jax.jit(functools.partial(method.train_step, axis_name=None))


def test_two_devices_give_the_losses_and_gradients_of_one(start):
    expected, expected_losses = compiled_step(METHOD)(start, BATCH, jax.random.fold_in(KEY, 4))
    two = jax.local_devices()[:2]
    results = devices.ParallelStep(METHOD, two)(devices.replicate(start, two), BATCH, 0, 4, False)
    state, (losses, _) = devices.to_host(results)
    assert floats(losses) == pytest.approx(floats(expected_losses), rel=1e-5)
    for player in ("generator", "critics"):
        # With β1 = 0, Adam's first moment is the gradient.
        ours, theirs = (
            np.concatenate([np.ravel(x) for x in jax.tree.leaves(s[player]["adam"][0].mu)])
            for s in (state, expected)
        )
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())


def test_the_weights_ramp_in_while_the_discriminators_learn(start):
    rows = [compiled_step(METHOD)(start | {"step": np.int32(n)}, BATCH, KEY)[1] for n in range(6)]
    for name in ("ad_g", "ad_rec"):
        shares = [row[name] / rows[-1][name] for row in rows]
        np.testing.assert_allclose(shares, [0, 0.25, 0.5, 0.75, 1, 1], rtol=1e-6)
    assert rows[0]["kl_g"] == rows[1]["kl_g"] / 2 == rows[2]["kl_g"] / 2
    assert len({float(row["img_d"]) for row in rows}) == 1


@pytest.mark.parametrize("done, decay", [(0, 0.1), (10**6, 0.999)])
def test_the_average_trails_the_generator(start, done, decay):
    zeros = jax.tree.map(np.zeros_like, start["average"])
    state, _ = compiled_step(METHOD)(start | {"step": np.int32(done), "average": zeros}, BATCH, KEY)
    jax.tree.map(
        lambda average, live: np.testing.assert_allclose(average, (1 - decay) * live, rtol=1e-4),
        state["average"],
        state["generator"]["params"],
    )


def test_bfloat16_keeps_a_float32_state_and_nearly_the_same_losses(start):
    _, expected = compiled_step(METHOD)(start, BATCH, KEY)
    state, losses = compiled_step(dataclasses.replace(METHOD, dtype=jnp.bfloat16))(
        start, BATCH, KEY
    )
    assert {leaf.dtype.name for leaf in jax.tree.leaves((state, losses))} == {"float32", "int32"}
    assert floats(losses) == pytest.approx(floats(expected), rel=0.02, abs=1e-3)


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_the_parallel_step_lowers_with_every_convolution_in_bfloat16(start, platform):
    method = dataclasses.replace(METHOD, dtype=jnp.bfloat16)
    step = devices.ParallelStep(method, jax.local_devices()[:2]).pmapped
    state = jax.tree.map(lambda x: jax.ShapeDtypeStruct((2, *x.shape), x.dtype), start)
    batch = {name: x.reshape(2, 2, *x.shape[1:]) for name, x in BATCH.items()}
    scalars = [np.zeros(2, np.int32)] * 3
    exported = jax.export.export(jax.jit(step), platforms=[platform])(state, batch, *scalars)
    module = exported.mlir_module()
    assert "all_reduce" in module and "cudnn" not in module
    assert set(re.findall(r"stablehlo.convolution.*: \(tensor<[\dx]+(\w+)>", module)) == {"bf16"}


@pytest.mark.parametrize("size", [(64, 64), (96, 224), (512, 256)])
def test_any_multiple_of_32_has_the_published_score_map(start, size):
    image = jax.ShapeDtypeStruct((1, *size, 3), np.uint8)
    batch = {"image": image, "hole": np.ones((1, *size, 1), bool), "index": np.arange(1)}
    assert jax.eval_shape(METHOD.validate, start, batch, KEY)[1].shape == (1, 6, *size, 3)
    scores = jax.eval_shape(METHOD._judge, start["critics"]["params"]["critic"], image)
    assert scores.shape[1:3] == tuple(side // 32 - 2 * (side >= 96) for side in size)
