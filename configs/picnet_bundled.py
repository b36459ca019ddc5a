"""The bundled model: a narrow PICNet, in three stages on one CPU core."""

from ml_collections import ConfigDict

from plural_jax.config.loading import load_config
from plural_jax.errors import require_one_of


def get_config(stage: str = "1") -> ConfigDict:
    require_one_of("the stage", stage, ("1", "2", "3"))
    config = load_config("picnet_fast")
    config.model.update(width=16, prior_blocks=2)
    config.loss.update(adversarial=0.0, adversarial_delay=0, adversarial_ramp=0)
    config.update(batch_size=12, validation_examples=48, validate_every=500, checkpoint_every=500)
    if stage == "1":
        config.num_steps = 3500
        config.data.update(height=128, width=128, min_scale=0.5)
        config.loss.update(kl=1.5, kl_warmup=400)
        config.optimiser.update(learning_rate=2e-3, warmup_steps=30)
    return config
