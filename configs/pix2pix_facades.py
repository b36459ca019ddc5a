"""Plain pix2pix, from labels to facades: the one-to-many cGAN with one generator.

    python -m plural_jax.main --config=configs/pix2pix_facades.py \\
        --config.data.train=facades/train --config.data.validation=facades/val

It reads the CMP Facade set (Tyleček and Šára) as photo|labels strips. Nothing stands in.
"""

from ml_collections import ConfigDict

from plural_jax.config import one_to_many


def get_config() -> ConfigDict:
    config = one_to_many.defaults()
    config.num_steps = 80_000  # 200 epochs of 400 facades
    config.model.generators = 1
    config.data.panels = "B,A"
    return config
