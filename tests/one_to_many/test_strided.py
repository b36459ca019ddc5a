import jax
import numpy as np
import pytest

from plural_jax.one_to_many.strided import double, halve

LAYOUT = ("NHWC", "HWIO", "NHWC")


def plain_halve(x, kernel):
    return jax.lax.conv_general_dilated(x, kernel, (2, 2), [(1, 1)] * 2, dimension_numbers=LAYOUT)


def plain_double(x, kernel):
    return jax.lax.conv_transpose(x, kernel, (2, 2), [(2, 2)] * 2, None, LAYOUT, True)


@pytest.mark.parametrize("coarse", [5, 16], ids=["convolution", "product"])
@pytest.mark.parametrize(("ours", "plain"), [(halve, plain_halve), (double, plain_double)])
def test_both_forms_give_the_plain_layers_values_and_gradients(ours, plain, coarse):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 4, 6, 3) if ours is halve else (2, 2, 3, coarse))
    kernel = rng.normal(0, 0.1, (4, 4, 3, coarse))

    def run(layer):
        @jax.jit
        def value_and_gradients(x, kernel):
            y, pull_back = jax.vjp(layer, x, kernel)
            return y, *pull_back(jax.numpy.cos(y))

        return value_and_gradients(x, kernel)

    for actual, expected in zip(run(ours), run(plain), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)
