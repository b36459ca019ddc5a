"""A PICNet small enough to compile in moments."""

import jax
import numpy as np

from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.networks import weight_shapes

ARCHITECTURE = Architecture(width=4, max_width=8, latent=4, prior_blocks=0)


def picnet_weights(architecture=ARCHITECTURE, seed=0):
    """Returns an architecture and random weights whose samples differ."""
    rng = np.random.default_rng(seed)

    def draw(path, leaf):
        noise = rng.standard_normal(leaf.shape)
        if leaf.ndim == 4:
            return np.float32(0.8 * noise / np.sqrt(np.prod(leaf.shape[:3])))
        return np.asarray(0.1 * noise + (path[-1].key != "bias"), np.float32)

    return architecture, jax.tree.map_with_path(draw, weight_shapes(architecture))
