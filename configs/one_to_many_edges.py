"""Edges → photo and edges → similar photo, with the paper's networks and optimiser.

    python -m plural_jax.main --config=configs/one_to_many_edges.py \\
        --config.data.train=shoes/train --config.data.validation=shoes/val

The paper pairs each UT Zappos50K shoe with a similar one. This reads edges2shoes, which is made
from those photos, as photo|edges strips; the nearest other photo in the folder stands in for the
similar one. If your copy has the edges on the left, add --config.data.panels=A,B. For strips that
hold all three images, add --config.data.panels=A,B,B2.

The step count is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import one_to_many


def get_config() -> ConfigDict:
    config = one_to_many.defaults()
    config.num_steps = 200_000  # 200 epochs of 1,000 shoes
    config.data.update(panels="B,A", derive="B2=similar")
    return config
