"""The shape of the one-to-many networks."""

import dataclasses

from plural_jax.errors import require, require_one_of

SMALLEST_SIDE = 32  # the PatchGAN has no output below 24


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The fields of `config.model`. The defaults are the paper's."""

    generators: int = 2  # M
    width: int = 64  # of a U-Net's first layer; it doubles three times
    depth: int = 8  # how many times a U-Net halves the image
    shared_encoder: bool = False
    dropout_layers: str = "2,3,4"  # decoder layers, counted from the bottleneck; Torch7 has 1,2,3
    discriminator_width: int = 64
    test_statistics: str = "image"  # batch norm after training: the image's own, or "running"

    def __post_init__(self) -> None:
        for field, least in {
            "generators": 1,
            "width": 1,
            "depth": 2,
            "discriminator_width": 1,
        }.items():
            value = getattr(self, field)
            require(
                isinstance(value, int) and value >= least,
                f"model.{field}",
                value,
                f"a whole number, {least} or more",
            )
        require(self.depth <= 12, "model.depth", self.depth, "12 or less")
        layers = str(self.dropout_layers).replace(",", " ").split()
        require(
            all(layer.isdecimal() and 0 < int(layer) < self.depth for layer in layers),
            "model.dropout_layers",
            self.dropout_layers,
            f"layers from 1 to {self.depth - 1}, separated by commas, or empty",
        )
        require_one_of("model.test_statistics", self.test_statistics, ("image", "running"))

    @property
    def widths(self) -> list[int]:
        """The channels that each encoder layer puts out."""
        return [self.width * min(2**level, 8) for level in range(self.depth)]

    @property
    def stride(self) -> int:
        """An image's sides must be multiples of this."""
        return 2**self.depth

    def has_dropout(self, layer: int) -> bool:
        return layer in map(int, str(self.dropout_layers).replace(",", " ").split())

    def check_size(self, size: tuple[int, int]) -> None:
        for field, side in zip(("data.height", "data.width"), size, strict=True):
            require(
                side >= SMALLEST_SIDE and side % self.stride == 0,
                field,
                side,
                f"{SMALLEST_SIDE} or more and a multiple of {self.stride} (2 ** model.depth)",
            )
