"""PICNet's fields. The networks, losses and optimiser default to the paper's."""

from ml_collections import ConfigDict

from plural_jax.config import common
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.loss_weights import LossWeights


def defaults() -> ConfigDict:
    config = common.defaults()
    config.method = "picnet"
    config.model = common.section(Architecture())
    config.loss = common.section(LossWeights())
    config.average_decay = 0.999  # of the generator's weights, which validation and export use

    data = config.data
    data.train_split = "train"  # splits are for tensorflow-datasets
    data.validation_split = ""  # of data.validation, or else of data.train

    data.stretch = False
    data.max_scale = 256 / 266
    data.min_scale = 0.0  # 0 means max_scale, or a quarter for scikit-image's few photos
    data.flip = True
    data.max_rotation = 3.0

    # How often each kind of hole is drawn. `files` counts once `mask_folder` is set.
    data.masks = ConfigDict(
        {"centre": 1.0, "rectangles": 1.0, "strokes": 1.0, "wide": 0.0, "files": 1.0}
    )
    data.mask_folder = ""
    return config


def paper_defaults() -> ConfigDict:
    """Adds what the paper's runs share: photos stretched to a square, and its regular holes."""
    config = defaults()
    config.data.stretch = True
    config.data.masks.strokes = 0.0
    config.checkpoint_every = 5000
    config.validate_every = 5000
    config.validation_examples = 256
    return config
