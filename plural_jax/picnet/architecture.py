"""Everything that a model file must say for its weights to be used."""

import dataclasses

from plural_jax.errors import require, require_one_of

ATTENTIONS = ("both", "short", "long", "contextual", "off")
INITIALISATIONS = ("released", "orthogonal")
UPSAMPLINGS = ("transposed", "smooth")
# Where each objective of the paper's section 4.3 draws its latent from at test time.
PRIORS = {
    "picnet": "learned",
    "deterministic": "none",
    "cvae": "learned",
    "cvae_fixed_prior": "standard",
    "instance_blind": "learned",
    "instance_blind_whole": "learned",
    "bicycle": "standard",
}
STRIDE = 32  # of the latent, in pixels


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The fields of `config.model`. The defaults are the paper's."""

    width: int = 32
    max_width: int = 128
    latent: int = 128
    prior_blocks: int = 6  # before the prior's own head
    attention: str = "both"
    objective: str = "picnet"
    initialisation: str = "released"
    upsampling: str = "transposed"
    prefill: bool = False

    def __post_init__(self) -> None:
        require(self.width >= 4, "model.width", self.width, "4 or more")
        require(self.max_width >= self.width, "model.max_width", self.max_width, "at least width")
        require(self.latent >= 1, "model.latent", self.latent, "1 or more")
        require(self.prior_blocks >= 0, "model.prior_blocks", self.prior_blocks, "0 or more")
        require_one_of("model.attention", self.attention, ATTENTIONS)
        require_one_of("model.objective", self.objective, PRIORS)
        require_one_of("model.initialisation", self.initialisation, INITIALISATIONS)
        require_one_of("model.upsampling", self.upsampling, UPSAMPLINGS)

    @property
    def widths(self) -> list[int]:
        """The encoder's channels at 1/2, 1/4, 1/8, 1/16 and 1/32 of the size."""
        return [min(self.width << level, self.max_width) for level in range(5)]

    def latent_shape(self, height: int, width: int) -> tuple[int, int, int]:
        return height // STRIDE, width // STRIDE, self.latent
