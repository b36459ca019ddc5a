"""What to evaluate, and how. Each field is the `plural-jax evaluate` flag of that name."""

import dataclasses
import math
import shlex

from plural_jax.errors import InputError, require, require_one_of
from plural_jax.evaluation import metrics

RESIZES = ("crop", "stretch")
PAPER_SAMPLES = 50
MAX_SAMPLES = 1000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    data: str
    out: str
    model: str | None = None  # with no outputs either, the bundled model
    outputs: str | None = None
    masks: str = "centre"
    metrics: str = "l1,psnr,tv,ssim"
    seed: int = 0
    limit: int | None = None
    size: tuple[int, int] | None = None  # height, width
    resize: str = "crop"
    samples: int | None = None
    keep: int = 10
    diversity_samples: int = 11  # 55 pairs, for the paper's 50 an image
    blend: bool = False
    save_samples: bool = False
    batch_size: int = 2
    # How a one-to-many model's data is stored: the config's fields of these names.
    panels: str | None = None
    parts: str | None = None
    derive: str | None = None
    panel_aspect: float | None = None
    lpips_weights: str = "timm/vgg16.tv_in1k"
    lpips_heads: str | None = None
    inception_weights: str = "timm/inception_v3.tv_in1k"

    def __post_init__(self) -> None:
        least = {"seed": 0, "limit": 1, "samples": 1, "keep": 1, "batch_size": 1}
        for field, low in {**least, "diversity_samples": 2}.items():
            value = getattr(self, field)
            require(value is None or value >= low, flag(field), value, f"{low} or more")
        require(
            (self.samples or 0) <= MAX_SAMPLES, "--samples", self.samples, f"{MAX_SAMPLES} at most"
        )
        fits = all(32 <= side <= 2048 for side in self.size or ())
        require(fits, "--size", self.size, "from 32 to 2048 a side")
        aspect = self.panel_aspect
        require(aspect is None or 0 < aspect < math.inf, "--panel-aspect", aspect, "positive")
        require_one_of("--resize", self.resize, RESIZES)
        metrics.choose(self.metrics, has_holes=True)
        if self.outputs and (self.model or self.blend):
            raise InputError("--outputs are scored as they are: leave out --model and --blend")

    def command(self) -> str:
        """Returns the command that these settings stand for."""
        words = ["plural-jax", "evaluate"]
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value != field.default:
                text = f"{value[1]}x{value[0]}" if field.name == "size" else value
                words.append(flag(field.name) + ("" if value is True else f"={text}"))
        return shlex.join(words)


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")
