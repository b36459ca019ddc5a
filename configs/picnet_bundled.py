"""The bundled model: a narrow PICNet, trained in three stages of the fast recipe.

    for stage in 1 2 3; do
        python -m plural_jax.main --config=configs/picnet_bundled.py:$stage --config.data.train=DIR
    done

Each stage starts from the one before, in its default workdir. With no stage, this fine-tunes the
bundled model. docs/model-card.md gives the data and the scores.
"""

from ml_collections import ConfigDict

from plural_jax.config.loading import load_config
from plural_jax.errors import require_one_of


def get_config(stage: str = "") -> ConfigDict:
    if stage:
        require_one_of("the stage", stage, ("1", "2", "3"))
    config = load_config("picnet_fast")
    config.model.update(width=16, prior_blocks=2)
    config.update(batch_size=4, validation_examples=48, validate_every=1000, checkpoint_every=500)
    config.loss.update(kl_warmup=0, adversarial_delay=0, adversarial_ramp=0)
    config.optimiser.warmup_steps = 30
    if stage == "1":  # Half the size, with no discriminator, sees ten times the photos.
        config.update(num_steps=2500, batch_size=12)
        config.data.update(height=128, width=128, min_scale=0.5)
        config.loss.update(kl=1.5, kl_warmup=400, adversarial=0.0)
        config.optimiser.learning_rate = 2e-3
    elif stage == "2":
        config.update(num_steps=1000, init_from="workdirs/picnet_bundled_1")
        config.loss.adversarial = 0.0
        config.optimiser.update(learning_rate=5e-4, decay_share=0.6)
    else:  # The discriminator learns to rank.
        config.update(num_steps=250, init_from="workdirs/picnet_bundled_2" if stage else "bundled")
        config.loss.update(adversarial=0.05, adversarial_delay=100, adversarial_ramp=100)
        config.optimiser.update(learning_rate=3e-4, beta1=0.5)
    return config
