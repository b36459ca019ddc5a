"""PICNet on ImageNet, with the paper's settings.

    python -m plural_jax.main --config=configs/picnet_imagenet.py

Data: `imagenet2012` (1,281,167 photos), prepared once by tensorflow-datasets; without it, the
command says how. For folders, add `--config.data.train=DIR --config.data.validation=DIR`.

Published: L1 12.91, PSNR 20.10, TV 12.18 and IS 24.90 (Table 1: a 128² centre hole, 20,000 photos,
after training on regular holes). The paper gives no step count; this one, 50 epochs, is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.paper_defaults()
    config.data.train = "imagenet2012"
    config.data.validation_split = "validation"
    config.num_steps = 2_000_000
    return config
