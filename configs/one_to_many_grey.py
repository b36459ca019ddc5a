"""Grey → colour and grey → oil paint, with the paper's networks and optimiser.

    python -m plural_jax.main --config=configs/one_to_many_grey.py --config.data.train=photos

The paper's BehTex7K is not public. Any folder of colour photos stands in for it: the source is a
photo's grey, and an oil-paint filter stands in for the painting. For strips that hold all three
images, add --config.data.panels=A,B,B2.

The step count is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import one_to_many


def get_config() -> ConfigDict:
    config = one_to_many.defaults()
    config.num_steps = 1_400_000  # 200 epochs of 7,000 photos
    config.data.update(panels="photo", derive="A=grey,B=photo,B2=oil")
    return config
