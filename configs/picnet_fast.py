"""PICNet with a recipe for short runs.

    python -m plural_jax.main --config=configs/picnet_fast.py --config.data.train=FOLDER

The networks are the paper's. docs/recipe.md says what each change is worth. Nobody has published
a figure for it, and the step count is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.defaults()
    config.num_steps = 100_000
    config.model.upsampling = "smooth"
    config.loss.kl = 8.0
    config.loss.adversarial_delay = 20_000
    config.loss.adversarial_ramp = 20_000
    config.optimiser.update(
        learning_rate=1e-3, beta1=0.5, beta2=0.99, warmup_steps=100, decay_share=0.3
    )
    config.data.update(min_scale=0.7, max_scale=1.0, max_rotation=0.0)
    config.data.masks.update(centre=1.0, rectangles=1.0, strokes=0.5, wide=2.5)
    return config
