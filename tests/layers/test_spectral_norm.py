import jax
import jax.numpy as jnp
import numpy as np

from plural_jax.layers.spectral_norm import initial_vectors, normalise

rng = np.random.default_rng(0)
# Two kernels of one shape share a batch; the transposed one has its rows along another axis.
PARAMS = {
    name: {kind: np.float32(rng.standard_normal((3, 3, 4, 6))), "bias": np.ones(6, np.float32)}
    for name, kind in {"a": "kernel", "b": "kernel", "c": "up_kernel", "d": "plain_kernel"}.items()
}


def by_svd(params):
    def divided(kernel, row_axis):
        matrix = jnp.moveaxis(kernel, row_axis, 0).reshape(kernel.shape[row_axis], -1)
        return kernel / jnp.linalg.svd(matrix, compute_uv=False)[0]

    return {
        "a": params["a"] | {"kernel": divided(params["a"]["kernel"], 3)},
        "b": params["b"] | {"kernel": divided(params["b"]["kernel"], 3)},
        "c": params["c"] | {"up_kernel": divided(params["c"]["up_kernel"], 2)},
        "d": params["d"],
    }


def by_iteration(params):
    return normalise(params, initial_vectors(params), iterations=300)[0]


def test_the_power_iteration_reaches_the_svd_in_value_and_gradient():
    @jax.jit
    def both(params):
        passes = [jax.vjp(f, params) for f in (by_iteration, by_svd)]
        return [jax.tree.leaves((y, back(jax.tree.map(jnp.cos, params)))) for y, back in passes]

    for actual, expected in zip(*both(PARAMS), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_one_iteration_is_pytorchs():
    u = np.float32(rng.standard_normal(6))
    matrix = PARAMS["a"]["kernel"].reshape(-1, 6).T
    v = matrix.T @ u / np.linalg.norm(matrix.T @ u)
    next_u = matrix @ v / np.linalg.norm(matrix @ v)
    params, vectors = jax.jit(normalise)(PARAMS["a"], {"kernel": u})
    np.testing.assert_allclose(vectors["kernel"], next_u, rtol=1e-5)
    expected = PARAMS["a"]["kernel"] / (next_u @ matrix @ v)
    np.testing.assert_allclose(params["kernel"], expected, rtol=1e-5)
