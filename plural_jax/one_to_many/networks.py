"""M U-Nets and the 70×70 PatchGAN. Each computes in the dtype of its input."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jaxtyping import Array, Float, PRNGKeyArray

from plural_jax.layers.convolutions import add_bias, conv
from plural_jax.method import Params
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.batch_norm import BatchNorm
from plural_jax.one_to_many.strided import double, halve

SLOPE = 0.2


class Layer(nn.Module):
    """A 4×4 convolution, then batch norm or a bias or neither."""

    features: int
    stride: int = 2
    transposed: bool = False
    use_bias: bool = False
    statistics: str | None = None
    axis_name: str | None = None
    batches: int = 1  # how many batches the input holds, end to end

    @nn.compact
    def __call__(self, x: Float[Array, "b h w c"]) -> Float[Array, "b h2 w2 features"]:
        channels = (x.shape[-1], self.features)
        shape = (4, 4, *(reversed(channels) if self.transposed else channels))
        kernel = self.param("kernel", nn.initializers.zeros, shape)  # see `randomised`
        if self.stride == 1:
            x = conv(x, kernel, padding=1)
        else:
            x = double(x, kernel) if self.transposed else halve(x, kernel)
        if self.use_bias:
            x = add_bias(x, self.param("bias", nn.initializers.zeros, (self.features,)))
        if self.statistics:
            norm = BatchNorm(self.statistics, self.axis_name, name="norm")
            x = norm(x.reshape(self.batches, -1, *x.shape[1:])).reshape(x.shape)
        return x


class Encoder(nn.Module):
    architecture: Architecture
    statistics: str
    axis_name: str | None

    @nn.compact
    def __call__(self, x: Float[Array, "b h w 3"]) -> list[Float[Array, "b _ _ _"]]:
        """Returns every layer's output, the bottleneck last."""
        maps = []
        for level, width in enumerate(self.architecture.widths):
            normalised = 0 < level < self.architecture.depth - 1
            x = Layer(
                width,
                statistics=self.statistics if normalised else None,
                axis_name=self.axis_name,
                name=f"level_{level}",
            )(x)
            maps.append(x)
            x = nn.leaky_relu(x, SLOPE)
        return maps


class Decoder(nn.Module):
    architecture: Architecture
    statistics: str
    axis_name: str | None

    @nn.compact
    def __call__(
        self, maps: list[Float[Array, "b _ _ _"]], keys: PRNGKeyArray | None
    ) -> Float[Array, "b h w 3"]:
        x = nn.relu(maps[-1])
        for layer, level in enumerate(range(len(maps) - 1, 0, -1), start=1):
            skip = maps[level - 1]
            x = Layer(
                skip.shape[-1],
                transposed=True,
                statistics=self.statistics,
                axis_name=self.axis_name,
                name=f"level_{level}",
            )(x)
            if keys is not None and self.architecture.has_dropout(layer):
                x = jax.vmap(_dropout)(x, _fold_in(keys, layer))
            x = nn.relu(jnp.concatenate([skip, x], -1))
        x = Layer(3, transposed=True, use_bias=True, name="level_0")(x)
        return jnp.tanh(x.astype(jnp.float32))


class Generators(nn.Module):
    architecture: Architecture
    statistics: str = "batch"
    axis_name: str | None = None

    @nn.compact
    def __call__(
        self, source: Float[Array, "b h w 3"], keys: PRNGKeyArray | None = None
    ) -> Float[Array, "m b h w 3"]:
        """Returns float32 images. Dropout takes one key an example; with none it is off."""
        fields = self.architecture, self.statistics, self.axis_name
        outputs = []
        # A loop, since vmap over the weights would give grouped convolutions, which are slower.
        for m in range(self.architecture.generators):
            if m == 0 or not self.architecture.shared_encoder:
                maps = Encoder(*fields, name=f"encoder_{m}")(source)
            own_keys = None if keys is None else _fold_in(keys, m)
            outputs.append(Decoder(*fields, name=f"decoder_{m}")(maps, own_keys))
        return jnp.stack(outputs)


class Discriminator(nn.Module):
    width: int = 64
    scores: int = 1
    statistics: str = "batch"
    axis_name: str | None = None

    @nn.compact
    def __call__(
        self, source: Float[Array, "b h w 3"], images: Float[Array, "k b h w 3"]
    ) -> Float[Array, "k b h/8-2 w/8-2 scores"]:
        """Scores k batches in one pass, with the values of k separate passes."""
        pairs = [jnp.broadcast_to(source, images.shape), images.astype(source.dtype)]
        x = jax.lax.collapse(jnp.concatenate(pairs, -1), 0, 2)
        x = Layer(self.width, use_bias=True, name="level_0")(x)
        for level, stride in ((1, 2), (2, 2), (3, 1)):
            x = Layer(
                self.width * 2**level,
                stride,
                statistics=self.statistics,
                axis_name=self.axis_name,
                batches=len(images),
                name=f"level_{level}",
            )(nn.leaky_relu(x, SLOPE))
        x = Layer(self.scores, 1, use_bias=True, name="level_4")(nn.leaky_relu(x, SLOPE))
        return x.reshape(*images.shape[:2], *x.shape[1:]).astype(jnp.float32)


def blank_generators(architecture: Architecture) -> Params:
    """Returns {"params", "batch_stats"}, which is also what a model file holds."""
    source = jax.ShapeDtypeStruct((1, architecture.stride, architecture.stride, 3), jnp.float32)
    return dict(Generators(architecture, "running").lazy_init(jax.random.key(0), source))


def weight_shapes(architecture: Architecture) -> Params:
    return jax.eval_shape(lambda: blank_generators(architecture))


def randomised(params: Params, key: PRNGKeyArray) -> Params:
    """Adds N(0, 0.02) to all but the biases, in one draw: one for each layer is slow to compile."""
    leaves = traverse_util.flatten_dict(params)
    drawn = [path for path in leaves if path[-1] != "bias"]
    ends = np.cumsum([leaves[path].size for path in drawn])
    noise = jax.lax.optimization_barrier(0.02 * jax.random.normal(key, (ends[-1],)))
    for path, part in zip(drawn, jnp.split(noise, ends[:-1]), strict=True):
        leaves[path] += part.reshape(leaves[path].shape)
    return traverse_util.unflatten_dict(leaves)


def _fold_in(keys: PRNGKeyArray, number: int) -> PRNGKeyArray:
    return jax.vmap(jax.random.fold_in, (0, None))(keys, number)


def _dropout(x: Float[Array, "h w c"], key: PRNGKeyArray) -> Float[Array, "h w c"]:
    return jnp.where(jax.random.bernoulli(key, 0.5, x.shape), 2 * x, 0)
