"""PICNet on Places2, with the paper's settings.

    python -m plural_jax.main --config=configs/picnet_places2.py

Data: `places365_small` (1.8 million scenes at 256²), prepared once by tensorflow-datasets; without
it, the command says how. For folders, add `--config.data.train=DIR --config.data.validation=DIR`.

Published: the paper's tables are for ImageNet (PSNR 20.10), so there is no figure to match here.
It gives no step count; this one, 35 epochs, is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.paper_defaults()
    config.data.train = "places365_small"
    config.data.validation_split = "validation"
    config.num_steps = 2_000_000
    return config
