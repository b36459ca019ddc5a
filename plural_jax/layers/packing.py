"""Space-to-depth packing, and the kernels that give published layers a faster shape."""

import jax.numpy as jnp
from jaxtyping import Array, Float


def unpack(x: Float[Array, "b h w 4*c"]) -> Float[Array, "b 2*h 2*w c"]:
    """Depth to space: the channels hold the four pixels of a 2×2 cell, row by row."""
    b, h, w, channels = x.shape
    return x.reshape(b, h, w, 2, channels // 2).swapaxes(2, 3).reshape(b, 2 * h, 2 * w, -1)


def pad_channels(x: Float[Array, "..."], width: int, axis: int = -1) -> Float[Array, "..."]:
    padding = [(0, 0)] * x.ndim
    padding[axis] = (0, width - x.shape[axis])
    return jnp.pad(x, padding)


def _placements(kernel: Float[Array, "3 3 i o"]) -> list[Float[Array, "4 4 i o"]]:
    """Returns the kernel as each pixel of a 2×2 cell applies it within the cell's 4×4 view."""
    return [
        jnp.pad(kernel, ((y, 1 - y), (x, 1 - x), (0, 0), (0, 0))) for y in (0, 1) for x in (0, 1)
    ]


def pooled_kernel(kernel: Float[Array, "3 3 i o"]) -> Float[Array, "4 4 i o"]:
    """At stride 2, this kernel convolves and then averages each 2×2 cell."""
    first, *others = _placements(kernel)
    return sum(others, first) / 4


def packing_kernel(kernel: Float[Array, "3 3 i o"]) -> Float[Array, "4 4 i 4*o"]:
    """At stride 2, this kernel convolves and leaves the result packed."""
    return jnp.concatenate(_placements(kernel), -1)


def kernel_for_packed(kernel: Float[Array, "4 4 i o"]) -> Float[Array, "2 2 4*i o"]:
    """At stride 1 on a packed input, this kernel does what the given one does at stride 2."""
    return kernel.reshape(2, 2, 2, 2, -1).swapaxes(1, 2).reshape(2, 2, -1, kernel.shape[-1])


def subpixel_kernel(kernel: Float[Array, "k k i o"]) -> Float[Array, "2 2 i 4*o"]:
    """At stride 1, this kernel gives a stride-2 transposed convolution's output, packed."""
    size, _, inputs, outputs = kernel.shape
    kernel = jnp.pad(kernel, ((0, 4 - size), (0, 4 - size), (0, 0), (0, 0)))
    cells = kernel.reshape(2, 2, 2, 2, inputs, outputs)[::-1, :, ::-1]
    return cells.transpose(0, 2, 4, 1, 3, 5).reshape(2, 2, inputs, 4 * outputs)
