"""PyTorch's batch norm, with its statistics synchronised across devices."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from plural_jax.method import device_mean

EPSILON = 1e-5
MOMENTUM = 0.1


class BatchNorm(nn.Module):
    """Normalises each channel. The running statistics follow when `batch_stats` is mutable."""

    statistics: str  # over the "batch", over each "image", or the stored "running" ones
    axis_name: str | None = None

    @nn.compact
    def __call__(self, x: Float[Array, "k b h w c"]) -> Float[Array, "k b h w c"]:
        """Takes k batches at once, each with statistics of its own."""
        channels = x.shape[-1:]
        scale = self.param("scale", nn.initializers.ones, channels)
        bias = self.param("bias", nn.initializers.zeros, channels)
        exact = x.astype(jnp.float32)
        if self.statistics == "running":
            mean, variance = (stored.value.reshape(1, 1, 1, 1, -1) for stored in self._running())
        elif self.statistics == "image":
            mean, variance = _moments(exact, (2, 3))
        else:
            mean, variance = _moments(exact, (1, 2, 3))
            count = math.prod(x.shape[1:4])
            if self.axis_name is not None:
                own_mean, mean = mean, device_mean(mean, self.axis_name)
                variance = device_mean(variance + (own_mean - mean) ** 2, self.axis_name)
                count *= jax.lax.axis_size(self.axis_name)
            if self.is_mutable_collection("batch_stats"):
                unbiased = variance * (count / max(count - 1, 1))
                for stored, value in zip(self._running(), (mean, unbiased), strict=True):
                    stored.value += MOMENTUM * (value.mean((0, 1, 2, 3)) - stored.value)
        gain = scale.reshape(1, 1, 1, 1, -1) * jax.lax.rsqrt(variance + EPSILON)
        return ((exact - mean) * gain + bias.reshape(1, 1, 1, 1, -1)).astype(x.dtype)

    def _running(self) -> list[nn.Variable]:
        channels: tuple[int, ...] = self.get_variable("params", "scale").shape
        return [
            self.variable("batch_stats", "mean", jnp.zeros, channels),
            self.variable("batch_stats", "variance", jnp.ones, channels),
        ]


def _moments(
    x: Float[Array, "k b h w c"], axes: tuple[int, ...]
) -> tuple[Float[Array, "k #b 1 1 c"], Float[Array, "k #b 1 1 c"]]:
    """Returns the mean and variance in one pass, about a central pixel so as not to cancel."""
    centre = tuple(
        slice(size // 2, size // 2 + 1) if axis in axes else slice(None)
        for axis, size in enumerate(x.shape)
    )
    pivot = jax.lax.stop_gradient(x[centre])
    offset = (x - pivot).mean(axes, keepdims=True)
    square = jnp.square(x - pivot).mean(axes, keepdims=True)
    return pivot + offset, jnp.maximum(square - offset**2, 0)
