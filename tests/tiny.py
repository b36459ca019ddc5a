"""A PICNet small enough to compile in moments."""

import jax
import numpy as np

from plural_jax.optimiser import Optimiser
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.loss_weights import LossWeights
from plural_jax.picnet.method import PicNet
from plural_jax.picnet.networks import weight_shapes

ARCHITECTURE = Architecture(width=4, max_width=8, latent=4, prior_blocks=0)


def picnet(architecture=ARCHITECTURE, **loss):
    return PicNet(architecture, LossWeights(**loss), Optimiser(), 10, (64, 96))


def picnet_inputs(count=2):
    """Returns images, their visible pixels and the noise of both paths. No two holes match."""
    rng = np.random.default_rng(0)
    visible = np.ones((count, 64, 96, 1), np.float32)
    for index in range(count):
        visible[index, 10:50, 20 : 45 + 15 * index] = 0
    image = np.float32(rng.uniform(-1, 1, (count, 64, 96, 3)))
    return image, visible, rng.standard_normal((2, count, 2, 3, 4), np.float32)


def picnet_weights(architecture=ARCHITECTURE, seed=0):
    """Returns an architecture and random weights whose samples differ."""
    rng = np.random.default_rng(seed)

    def draw(path, leaf):
        noise = rng.standard_normal(leaf.shape)
        if leaf.ndim == 4:
            return np.float32(0.8 * noise / np.sqrt(np.prod(leaf.shape[:3])))
        return np.asarray(0.1 * noise + (path[-1].key != "bias"), np.float32)

    return architecture, jax.tree.map_with_path(draw, weight_shapes(architecture))
