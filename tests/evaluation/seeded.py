"""The weights and inputs behind golden.json, which make_golden.py writes."""

import zlib

import numpy as np
from scipy import ndimage

# Rows and columns of a crop that is odd, not square, and no multiple of any stride.
CROP = np.s_[5:56, 9:46]


def images():
    rng = np.random.default_rng(0)
    smooth = ndimage.gaussian_filter(rng.normal(size=(2, 64, 64, 3)), (0, 3, 3, 0))
    first, other = 128 + 600 * smooth + rng.normal(0, 8, smooth.shape)
    return [x.clip(0, 255).astype(np.uint8) for x in (first, 0.7 * first + 0.3 * other)]


def tensor(name, shape):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    values = 2 * rng.random(shape, np.float32) - 1
    if len(shape) > 1:
        return values * np.float32(np.sqrt(6 / np.prod(shape[1:])))
    return 0.1 * values + np.float32(name.endswith(("bn.weight", "running_var")))


def backbone(kernel_shapes):
    tensors = {}
    for layer, shape in kernel_shapes.items():
        tensors[f"{layer}.weight"] = tensor(f"{layer}.weight", shape)
        tensors[f"{layer}.bias"] = tensor(f"{layer}.bias", shape[:1])
    return tensors


def heads(widths):
    return [np.abs(tensor(f"head{index}", (width,))) for index, width in enumerate(widths)]


def inception(kernel_shapes, classes):
    tensors = backbone({"fc": (classes, 2048)})
    for layer, shape in kernel_shapes.items():
        tensors[f"{layer}.conv.weight"] = tensor(layer, shape)
        for part in ("weight", "bias", "running_mean", "running_var"):
            tensors[f"{layer}.bn.{part}"] = tensor(f"{layer}.bn.{part}", shape[:1])
    return tensors


def features(count, width=16, seed=0):
    """Returns true features, correlated false ones, and the latter's logits."""
    rng = np.random.default_rng(seed)
    true = np.abs(rng.normal(size=(count, width)))
    false = 0.7 * true + 0.6 * np.abs(rng.normal(size=true.shape))
    return true.astype(np.float32), false.astype(np.float32), 3 * false[:, :10]
