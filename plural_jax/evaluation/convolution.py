"""The layer that both feature networks are made of."""

import jax
from jaxtyping import Array, Float


def conv_relu(
    x: Float[Array, "h w c"],
    kernel: Float[Array, "kh kw c out"],
    bias: Float[Array, " out"],
    stride: int,
    padding: tuple[int, int],
) -> Float[Array, "h2 w2 out"]:
    y = jax.lax.conv_general_dilated(
        x[None],
        kernel,
        (stride, stride),
        [(side, side) for side in padding],
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        # An accelerator's default precision would make the figures depend on the device.
        precision=jax.lax.Precision.HIGHEST,
    )
    return jax.nn.relu(y[0] + bias[None, None])
