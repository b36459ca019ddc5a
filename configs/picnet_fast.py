"""PICNet with a recipe for short runs.

    python -m plural_jax.main --config=configs/picnet_fast.py --config.data.train=FOLDER

docs/recipe.md says what each change is worth, at a small scale. Nobody has published a figure for
it, and the step count is ours.
"""

from ml_collections import ConfigDict

from plural_jax.config import picnet


def get_config() -> ConfigDict:
    config = picnet.defaults()
    config.num_steps = 100_000
    config.model.update(upsampling="smooth", prefill=True)
    config.loss.update(kl=6.0, kl_warmup=5000, adversarial_delay=50_000, adversarial_ramp=50_000)
    config.optimiser.update(
        muon=True, learning_rate=1e-3, beta1=0.9, beta2=0.99, warmup_steps=100, decay_share=0.3
    )
    config.data.update(min_scale=0.7, max_scale=1.0, max_rotation=0.0)
    config.data.masks.update(centre=1.0, rectangles=1.0, strokes=0.5, wide=2.5)
    return config
