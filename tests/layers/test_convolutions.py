"""Every rewrite against the plain layer, in value and in gradient."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from plural_jax.layers import convolutions, kernel_gradients, primitives
from plural_jax.layers.instance_norm import norm_and_activate
from plural_jax.layers.products import product
from plural_jax.layers.resizing import average_pool, resize

LAYOUT = ("NHWC", "HWIO", "NHWC")
X = (2, 6, 10, 3)


def plain(x, kernel, stride=1, padding=1):
    edges = [(padding, padding)] * 2
    return lax.conv_general_dilated(x, kernel, (stride,) * 2, edges, dimension_numbers=LAYOUT)


def plain_transposed(x, kernel):
    edges = [(len(kernel) - 2, 2)] * 2
    return lax.conv_general_dilated(
        x, kernel[::-1, ::-1], (1, 1), edges, lhs_dilation=(2, 2), dimension_numbers=LAYOUT
    )


def plain_pool(x):
    return lax.reduce_window(x, 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") / 4


def plain_stem(x, first, bias, second):
    hidden = jax.nn.leaky_relu(plain(x, first) + bias[None, None, None], 0.1)
    return plain_pool(plain(hidden, second))


def plain_norm(x, scale, bias):
    normal = (x - x.mean((1, 2), keepdims=True)) / jnp.sqrt(x.var((1, 2), keepdims=True) + 1e-5)
    return jax.nn.leaky_relu(normal * scale[None, None, None] + bias[None, None, None], 0.1)


def conv_case(size, stride, padding):
    return (
        lambda x, k: convolutions.conv(x, k, stride, padding),
        lambda x, k: plain(x, k, stride, padding),
        [X, (size, size, 3, 5)],
    )


REWRITES = {
    "1x1": conv_case(1, 1, 0),
    "2x2 unpadded": conv_case(2, 1, 0),
    "3x3": conv_case(3, 1, 1),
    "3x3 unpadded": conv_case(3, 1, 0),
    "4x4": conv_case(4, 1, 1),
    "4x4 stride 2": conv_case(4, 2, 1),
    "4x4 stride 2, padding 2": conv_case(4, 2, 2),
    "transposed 3x3": (convolutions.upconv, plain_transposed, [X, (3, 3, 3, 5)]),
    "transposed 4x4": (convolutions.upconv, plain_transposed, [X, (4, 4, 3, 5)]),
    "transposed from one pixel": (
        convolutions.upconv,
        plain_transposed,
        [(2, 1, 1, 3), (4, 4, 3, 5)],
    ),
    "transposed 3x3, as accelerators run it": (
        lambda x, k: primitives.spread_packed(x, k, 1),
        plain_transposed,
        [X, (3, 3, 3, 5)],
    ),
    "convolve and pool": (
        convolutions.pooled_conv,
        lambda x, k: plain_pool(plain(x, k)),
        [X, (3, 3, 3, 5)],
    ),
    "pool before a 1x1": (
        lambda x, k: convolutions.conv(average_pool(x), k),
        lambda x, k: plain_pool(plain(x, k, padding=0)),
        [X, (1, 1, 3, 5)],
    ),
    "packed stem": (
        lambda *args: convolutions.stem_convs(*args, 0.1),
        plain_stem,
        [X, (3, 3, 3, 4), (4,), (3, 3, 4, 5)],
    ),
    "RGB head": (
        convolutions.reflected_conv,
        lambda x, k: plain(jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)), "reflect"), k, padding=0),
        [(2, 6, 10, 5), (3, 3, 5, 3)],
    ),
    "instance norm": (lambda *args: norm_and_activate(*args, 0.1), plain_norm, [X, (3,), (3,)]),
    "attention's map": (lambda a, b: product(a, b, a.dtype), jnp.matmul, [(2, 7, 3), (2, 3, 7)]),
    "attention's sum": (lambda a, b: product(a, b, a.dtype), jnp.matmul, [(2, 7, 7), (2, 7, 3)]),
}


def normal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize("name", REWRITES)
def test_rewrite_changes_no_value_or_gradient(name):
    *layers, shapes = REWRITES[name]

    @jax.jit
    def both(*args):
        passes = [jax.vjp(layer, *args) for layer in layers]
        return [(y, *pull_back(normal(y.shape, 99))) for y, pull_back in passes]

    fast, slow = both(*(normal(shape, seed) for seed, shape in enumerate(shapes)))
    for actual, expected in zip(fast, slow, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("size", "stride", "padding"), [(1, 1, 0), (3, 1, 1), (2, 1, 0), (3, 2, 1), (4, 2, 2)]
)
@pytest.mark.parametrize("form", [kernel_gradients.by_rows, kernel_gradients.by_tiles])
def test_the_cpus_kernel_gradients_are_xlas(form, size, stride, padding):
    x = normal((2, 22, 100, 3))  # Its rows do not fill the last tile.
    g = normal(plain(x, normal((size, size, 3, 5)), stride, padding).shape, 1) / 8
    forms = (form, kernel_gradients.by_xla)
    cpu, others = (jax.jit(f, static_argnums=(2, 3, 4))(x, g, size, stride, padding) for f in forms)
    np.testing.assert_allclose(cpu, others, rtol=1e-4, atol=1e-4)


def test_instance_norm_survives_a_large_mean():
    x, ones = normal(X), np.ones(3, np.float32)
    shifted = norm_and_activate(x + 1000, ones, 0 * ones, 0.1)
    np.testing.assert_allclose(shifted, plain_norm(x, ones, 0 * ones), atol=1e-3)


def test_resize_aligns_the_corners():
    ramp = np.add.outer(10 * np.linspace(0, 1, 16), np.linspace(0, 1, 24)).astype(np.float32)
    expected = np.add.outer(10 * np.linspace(0, 1, 5), np.linspace(0, 1, 7))
    np.testing.assert_allclose(
        resize(ramp[None, ..., None], (5, 7))[0, ..., 0], expected, atol=1e-5
    )
