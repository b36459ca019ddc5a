import numpy as np
import pytest

from plural_jax.optimiser import Optimiser


def test_the_rate_warms_up_holds_and_decays_to_zero():
    optimiser = Optimiser(learning_rate=1.0, warmup_steps=3, decay_share=0.5)
    rates = [optimiser.rate(step, 10) for step in range(11)]
    np.testing.assert_allclose(rates, [0.25, 0.5, 0.75, 1, 1, 1, 0.8, 0.6, 0.4, 0.2, 0], rtol=1e-6)


def test_muon_evens_out_a_kernels_singular_values_and_leaves_the_rest_to_adam():
    rng = np.random.default_rng(0)
    shapes = {"kernel": (3, 3, 4, 8), "rgb": (3, 3, 4, 3), "bias": (8,)}
    gradients = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    gradients["kernel"] *= np.geomspace(1, 20, 8, dtype=np.float32)
    muon = Optimiser(learning_rate=1.0, muon=True).build(10)
    steps, _ = muon.update(gradients, muon.init(gradients), gradients)
    # Five Newton–Schulz steps leave each within a third of the target, 0.2·√36.
    assert np.linalg.svd(steps["kernel"].reshape(36, 8))[1] == pytest.approx([1.2] * 8, rel=1 / 3)
    for name in ("rgb", "bias"):
        np.testing.assert_allclose(steps[name], -np.sign(gradients[name]), rtol=1e-3)
