"""The one-to-many cGAN's fields. The networks, losses and optimiser default to the paper's."""

from ml_collections import ConfigDict

from plural_jax.config import common
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.schemes import LossWeights
from plural_jax.optimiser import Optimiser


def defaults() -> ConfigDict:
    config = common.defaults()
    config.method = "one_to_many"
    config.scheme = "cascading"  # or hybrid_fake, or multiclass
    config.model = common.section(Architecture())
    config.loss = common.section(LossWeights())
    config.optimiser = common.section(Optimiser(learning_rate=2e-4, beta1=0.5))
    config.batch_size = 1
    config.checkpoint_every = 10_000
    config.validate_every = 5000

    data = config.data  # `validation` may also be a share of `train` to hold out, such as "10%"
    data.train_split = "train"  # splits are for tensorflow-datasets
    data.validation_split = ""

    data.panels = ""  # what a sample stores, left to right; if empty, "A,B,B2,..." for M targets
    data.panel_aspect = 1.0  # width over height of a strip's panel
    data.parts = ""  # in place of strips: the sub-folder, or TFDS feature, of each panel
    data.derive = ""  # how to make what is not stored, such as "A=grey,B=photo,B2=oil"

    data.crop = 256 / 286  # the random crop's side, as a share of the image's
    data.flip = True
    return config
