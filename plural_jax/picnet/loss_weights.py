"""How much each loss counts."""

import dataclasses
import math

from plural_jax.errors import require, require_one_of


@dataclasses.dataclass(frozen=True)
class LossWeights:
    """The fields of `config.loss`. The defaults are the released code's."""

    kl: float = 80.0  # 20 for each of the four scales
    kl_direction: str = "released"  # kl_rec is KL(N ‖ q) there, and KL(q ‖ N) in the "paper"
    kl_warmup: int = 0  # steps over which its weight rises from 0
    appearance: float = 20.0
    adversarial: float = 1.0  # at 0, no discriminator runs
    adversarial_delay: int = 0  # steps in which the discriminators learn but do not teach
    adversarial_ramp: int = 0  # steps after those over which the weight rises from 0
    latent: float = 1.0  # BicycleGAN's regression of z

    def __post_init__(self) -> None:
        require_one_of("loss.kl_direction", self.kl_direction, ("released", "paper"))
        for name, value in dataclasses.asdict(self).items():
            if name != "kl_direction":
                require(0 <= value < math.inf, f"loss.{name}", value, "0 or more")
