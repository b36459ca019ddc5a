"""PICNet on Paris StreetView, with the paper's settings.

    python -m plural_jax.main --config=configs/picnet_paris.py \\
        --config.data.train=paris/train --config.data.validation=paris/test

Data: two folders, of 14,900 and 100 photos. Ask the set's authors for it: tensorflow-datasets does
not have it.

Published: 3 days of training on one GPU. The paper's tables are for ImageNet (PSNR 20.10), so there
is no figure to match here. It gives no step count; this one is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.paper_defaults()
    config.num_steps = 400_000
    return config
