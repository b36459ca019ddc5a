"""Cross-view: from one view of an object to two others, with the paper's networks and optimiser.

    python -m plural_jax.main --config=configs/one_to_many_views.py --config.data.train=views

The paper uses MVOD5K. ETH-80 (Leibe and Schiele) stands in for it, as one folder for each
viewpoint, named by its two angles, in which an object has the same file name. The side view is
the source, and the front and top views are the targets; a tenth of the objects is held out.
For A|B|B2 strips, add --config.data.parts="".

The step count is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import one_to_many


def get_config() -> ConfigDict:
    config = one_to_many.defaults()
    config.num_steps = 14_400  # 200 epochs of 72 objects
    config.checkpoint_every = config.validate_every = 1440
    config.data.update(parts="090-000,090-090,000-000", validation="10%")
    return config
