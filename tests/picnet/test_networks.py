import dataclasses

import jax
import numpy as np
import pytest
from flax import traverse_util
from scipy import special

from plural_jax.layers.convolutions import upconv
from plural_jax.picnet import attention, blocks, losses, networks, prefill
from plural_jax.picnet.architecture import ATTENTIONS
from plural_jax.picnet.initialisation import initialise
from tests import tiny

RNG = np.random.default_rng(0)
F_D, F_E = (RNG.standard_normal((1, 4, 6, 8), np.float32) for _ in range(2))
VISIBLE = np.float32(RNG.random((1, 4, 6, 1)) < 0.6)


def contextual_beta():
    padded = np.pad(F_D[0], ((1, 1), (1, 1), (0, 0)))
    patches = np.stack([padded[y : y + 3, x : x + 3].ravel() for y, x in np.ndindex(4, 6)])
    patches /= np.linalg.norm(patches, axis=1, keepdims=True)
    return special.softmax(np.where(VISIBLE.ravel(), 10 * patches @ patches.T, -np.inf), 1)


@pytest.mark.parametrize("kind", ATTENTIONS)
def test_attention_follows_equations_12_to_14(kind):
    params = tiny.picnet_weights()[1]["decoder"]["attention"]
    f_d, f_e, visible = (x.reshape(24, -1) for x in (F_D, F_E, VISIBLE))
    query = f_d @ params["query"]["plain_kernel"][0, 0] + params["query"]["bias"]
    beta = contextual_beta() if kind == "contextual" else special.softmax(query @ query.T, 1)
    y_d = f_d + (kind in ("both", "short")) * params["gamma_short"] * beta @ f_d
    y_e = params["gamma_long"] * (1 - visible) * (beta @ f_e) + visible * f_e
    joined = np.concatenate([y_d, y_e * (kind not in ("short", "off"))], -1).reshape(1, 4, 6, 16)
    merge = blocks.Residual(8, hidden=8, slope=0.01)
    expected = merge.apply({"params": params["merge"]}, np.float32(joined))
    ours = attention.ShortLongAttention(kind).apply({"params": params}, F_D, F_E, VISIBLE)
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_a_smooth_kernel_keeps_a_flat_image_flat():
    kernel, flat = RNG.standard_normal((3, 3, 2, 5), np.float32), np.ones((1, 6, 6, 2), np.float32)
    smooth = blocks.without_checkerboard(kernel)
    assert np.ptp(upconv(flat, kernel)[0, :-1, :-1], (0, 1)).min() > 0.1
    assert np.ptp(upconv(flat, smooth)[0, :-1, :-1], (0, 1)).max() < 1e-5
    np.testing.assert_allclose(blocks.without_checkerboard(smooth), smooth, atol=1e-6)


def test_the_std_floor_keeps_the_kl_finite_and_leaves_ordinary_values_alone():
    raw = np.float32([-200, -5, 0, 30])
    gaussian = networks._gaussian(np.concatenate([0 * raw, raw]))
    np.testing.assert_allclose(gaussian.std[1:], np.logaddexp(0, raw[1:]), rtol=1e-6)
    assert np.isfinite(losses.kl(networks.Gaussian(1.0, 1.0), gaussian))


@pytest.mark.parametrize("scheme", ["released", "orthogonal"])
def test_first_values(scheme):
    architecture = dataclasses.replace(tiny.ARCHITECTURE, width=8, max_width=32)
    decoder = networks.weight_shapes(architecture)["decoder"]
    shapes = {name: decoder[name] for name in ("attention", "up_3")}
    params = jax.jit(lambda key: initialise(shapes, key, scheme))(jax.random.key(0))
    for path, value in traverse_util.flatten_dict(jax.device_get(params)).items():
        name = path[-1]
        if name.endswith("kernel"):
            # PyTorch's matrix has a row for each output, or each input if it is transposed.
            rows = np.moveaxis(value, 2 if name == "up_kernel" else 3, 0)
            matrix = rows.reshape(len(rows), -1)
            if scheme == "orthogonal" or name == "plain_kernel":
                np.testing.assert_allclose(np.linalg.svd(matrix)[1], 0.02, rtol=1e-4)
            else:
                assert 0.98 < np.abs(matrix).max() * np.sqrt(matrix.shape[1]) <= 1
        elif name != "bias":
            assert np.all(value == (name == "scale"))


def test_a_prefill_keeps_the_photo_ignores_the_hole_and_stays_within_its_colours():
    architecture = dataclasses.replace(tiny.ARCHITECTURE, prefill=True)
    fill = jax.jit(lambda image, visible: prefill.masked(architecture, image, visible))
    image, visible, _ = tiny.picnet_inputs()
    filled = fill(image, visible)
    np.testing.assert_array_equal(filled * visible, image * visible)
    np.testing.assert_array_equal(fill(np.where(visible, image, np.nan), visible), filled)
    np.testing.assert_allclose(fill(np.full_like(image, 0.3), visible), 0.3, rtol=1e-5)
    # Between a dark left and a light right, it brightens steadily.
    ramp = np.broadcast_to(np.linspace(-1, 1, 96, dtype=np.float32)[:, None], image.shape)
    assert np.diff(fill(ramp, visible)[0, 30, 20:45, 0]).min() > 0
    assert np.abs(fill(ramp, visible) - ramp).max() < 0.2


def test_with_a_prefill_the_decoder_starts_from_it_and_changes_only_the_hole():
    architecture = dataclasses.replace(tiny.ARCHITECTURE, prefill=True, upsampling="smooth")
    image, visible, noise = tiny.picnet_inputs()
    generate = jax.jit(lambda w: tiny.picnet(architecture).generate(w, image, visible, noise)[0])
    weights = tiny.picnet_weights(architecture)[1]
    filled = prefill.masked(architecture, image, visible)
    change = np.abs(generate(weights)["critic"] - filled).max(-1, keepdims=True)
    np.testing.assert_array_equal(change > 0, visible == 0)
    weights["decoder"]["rgb_4"] = jax.tree.map(np.zeros_like, weights["decoder"]["rgb_4"])
    np.testing.assert_allclose(generate(weights)["critic"], filled, atol=1e-6)
