"""A small PICNet that learns in minutes on two cores, with nothing to download.

    python -m plural_jax.main --config=configs/quickstart.py

It trains at 64² on crops of the five photos inside scikit-image; --config.data.train=FOLDER uses
yours. It follows the fast recipe, since under the paper's weights a short run's samples are all
alike. Nobody has published a figure for it.
"""

from ml_collections import ConfigDict

from plural_jax.config.loading import load_config
from plural_jax.data.sources import SAMPLES


def get_config() -> ConfigDict:
    config = load_config("picnet_fast")
    config.update(num_steps=800, batch_size=8, log_every=10, validation_examples=16)
    config.update(checkpoint_every=200, validate_every=200)
    config.model.update(width=8, max_width=64, latent=32, prior_blocks=1, prefill=False)
    config.loss.update(kl=0.1, kl_warmup=200, adversarial_delay=600, adversarial_ramp=4000)
    config.optimiser.update(learning_rate=2e-3, warmup_steps=10)
    config.data.update(train=SAMPLES, height=64, width=64, min_scale=0.0)
    config.data.masks.update(centre=2.0, rectangles=1.0, strokes=0.0, wide=1.0)
    return config
