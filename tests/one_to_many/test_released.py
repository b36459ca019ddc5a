import numpy as np
import pytest

from plural_jax import InputError
from plural_jax.one_to_many import released
from tests.tiny_translator import narrow_pix2pix

NORM = "model.model.1.model.2.running_mean"


def test_an_old_narrow_checkpoint_without_counters_converts():
    tensors = {name: t for name, t in narrow_pix2pix().items() if "tracked" not in name}
    architecture, weights = released.convert({"G": tensors})
    assert (architecture.generators, architecture.width, architecture.depth) == (1, 2, 8)
    norm = weights["batch_stats"]["encoder_0"]["level_1"]["norm"]
    np.testing.assert_array_equal(norm["mean"], tensors[NORM])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({NORM: None}, f"lacks {NORM}"),
        ({"model.model.0.weight": None}, "lacks a kernel"),
        ({"model.model.0.bias": np.zeros(2)}, "unused key, model.model.0.bias"),
        ({"model.model.0.weight": np.zeros((2, 1, 4, 4))}, r"has shape \(2, 1, 4, 4\)"),
    ],
)
def test_a_missing_unused_or_misshapen_key_is_named(change, message):
    tensors = {name: t for name, t in (narrow_pix2pix() | change).items() if t is not None}
    with pytest.raises(InputError, match=message):
        released.convert({"G": tensors})
