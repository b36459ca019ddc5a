"""Two small generators that turn grey into colour and into oil paint: minutes on two cores.

    python -m plural_jax.main --config=configs/one_to_many_quickstart.py

It trains on the photos inside scikit-image, so it downloads nothing. Given
--config.data.train=FOLDER, it reads A|B|B2 strips, or the sub-folders A, B and B2.
"""

from ml_collections import ConfigDict

from plural_jax.config import one_to_many
from plural_jax.data.sources import SAMPLES


def get_config() -> ConfigDict:
    config = one_to_many.defaults()
    config.num_steps = 1000
    config.batch_size = 4
    config.log_every = 20
    config.checkpoint_every = 250
    config.validate_every = 250
    config.model.update(
        width=16, depth=5, dropout_layers="2", discriminator_width=8, test_statistics="running"
    )
    config.optimiser.learning_rate = 1e-3
    config.data.update(train=SAMPLES, height=64, width=64, derive="A=grey,B=photo,B2=oil")
    return config
