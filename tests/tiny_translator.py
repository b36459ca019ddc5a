"""Small one-to-many models, and pix2pix checkpoints, for tests."""

import dataclasses

import jax
import numpy as np

from plural_jax.inference.model_file import ModelFile
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.networks import weight_shapes
from tests.reference import recipe

ARCHITECTURE = Architecture(width=8, depth=3, dropout_layers="1", discriminator_width=4)
SIZE = (32, 32)


def model_file(**changes):
    """Returns a model with two random generators."""
    architecture = dataclasses.replace(ARCHITECTURE, **changes)
    rng = np.random.default_rng(0)

    def draw(leaf):
        drawn = (
            rng.normal(0, 0.08, leaf.shape) if leaf.ndim == 4 else rng.uniform(0.2, 0.5, leaf.shape)
        )
        return drawn.astype(np.float32)

    weights = jax.tree.map(draw, weight_shapes(architecture))
    return ModelFile("one_to_many", dataclasses.asdict(architecture), SIZE, weights)


def narrow_pix2pix():
    """Returns the checkpoint of a unet_256 whose width is 2 in place of 64."""
    rng = np.random.default_rng(0)
    tensors = {}
    for name, shape in recipe.PIX2PIX_LAYOUT["G"].items():
        narrow = [side // 32 if side >= 64 else side for side in shape]
        tensors[name] = np.asarray(rng.normal(name.endswith("var"), 0.2, narrow), np.float32)
    return tensors


def narrow_peer(monkeypatch):
    """Returns the PyTorch peer's module, with its U-Net as narrow and without dropout."""
    from benchmarks.peers import pix2pix_torch as peer

    monkeypatch.setattr(peer, "WIDTHS", [width // 32 for width in peer.WIDTHS])
    monkeypatch.setattr(peer.nn, "Dropout", peer.nn.Identity)
    return peer


def discriminator_variables(tensors):
    """Converts the state dict of a PyTorch PatchGAN."""
    params, statistics = {}, {}
    for level, place in enumerate((0, 2, 5, 8, 11)):
        layer = {"kernel": tensors[f"model.{place}.weight"].transpose(2, 3, 1, 0)}
        if level in (0, 4):
            layer["bias"] = tensors[f"model.{place}.bias"]
        else:
            scale, bias, mean, variance = (
                tensors[f"model.{place + 1}.{name}"]
                for name in ("weight", "bias", "running_mean", "running_var")
            )
            layer["norm"] = {"scale": scale, "bias": bias}
            statistics[f"level_{level}"] = {"norm": {"mean": mean, "variance": variance}}
        params[f"level_{level}"] = layer
    return {"params": params, "batch_stats": statistics}
