import pathlib

import jax
import numpy as np
import pytest

from plural_jax import InputError
from plural_jax.one_to_many import released
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.batch_norm import BatchNorm
from plural_jax.one_to_many.networks import Discriminator, Generators, weight_shapes
from tests import tiny_translator
from tests.reference import recipe


def count(tree):
    return sum(leaf.size for leaf in jax.tree.leaves(tree))


def test_the_networks_match_the_golden_values():
    golden = np.load(pathlib.Path(recipe.__file__).with_name("pix2pix_golden.npz"))
    architecture, weights = released.convert({"G": recipe.pix2pix_state_dict("G")})
    critic = tiny_translator.discriminator_variables(recipe.pix2pix_state_dict("D"))
    assert architecture == Architecture(generators=1)
    assert (count(weights["params"]), count(critic["params"])) == (54_413_955, 2_768_705)
    source = recipe.pix2pix_input()
    for statistics in ("running", "batch"):
        outputs = jax.jit(Generators(architecture, statistics).apply)(weights, source)
        scores = jax.jit(Discriminator(statistics=statistics).apply)(critic, source, outputs)
        for name, ours in (("G", outputs[0, :, ::5, ::5]), ("D", scores[0])):
            np.testing.assert_allclose(ours, golden[f"{name}_{statistics}"], rtol=1e-4, atol=1e-5)


def test_a_shared_encoder_is_held_once():
    shapes = weight_shapes(Architecture(3, 4, 3, shared_encoder=True, dropout_layers=""))
    assert sorted(shapes["params"]) == ["decoder_0", "decoder_1", "decoder_2", "encoder_0"]


@pytest.mark.parametrize(("statistics", "axes"), [("batch", (1, 2, 3)), ("image", (2, 3))])
def test_batch_norm_keeps_its_batches_apart_and_survives_a_large_mean(statistics, axes):
    x = (1000 + np.random.default_rng(0).normal(size=(2, 3, 4, 4, 2))).astype(np.float32)
    x[1] *= 2
    params = {"scale": np.ones(2, np.float32), "bias": np.zeros(2, np.float32)}
    exact = x.astype(np.float64)
    expected = (exact - exact.mean(axes, keepdims=True)) / exact.std(axes, keepdims=True)
    ours = jax.jit(BatchNorm(statistics).apply)({"params": params}, x)
    np.testing.assert_allclose(ours, expected, atol=2e-4)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("generators", 0),
        ("width", 1.5),
        ("depth", 40),
        ("dropout_layers", "2,8"),
        ("dropout_layers", "all"),
        ("test_statistics", "batch"),
    ],
)
def test_a_wrong_field_is_named(field, value):
    with pytest.raises(InputError, match=f"model.{field}"):
        Architecture(**{field: value})
