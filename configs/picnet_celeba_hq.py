"""PICNet on CelebA-HQ, with the paper's settings.

    python -m plural_jax.main --config=configs/picnet_celeba_hq.py

Data: `celeb_a_hq/256`, which tensorflow-datasets prepares from a manual download. It has one split,
from which this takes the paper's numbers of faces, 24,183 and 2,824, though not the same faces.
For folders, add `--config.data.train=DIR --config.data.validation=DIR`.

Published: 3 days of training on one GPU. The paper's tables are for ImageNet (PSNR 20.10), so there
is no figure to match here. It gives no step count; this one is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.paper_defaults()
    config.data.train = "celeb_a_hq/256"
    config.data.train_split = "train[:24183]"
    config.data.validation_split = "train[-2824:]"
    config.num_steps = 400_000
    return config
