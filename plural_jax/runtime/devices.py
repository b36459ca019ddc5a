"""Data parallelism: all the code that knows about pmap."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Bool

from plural_jax.errors import require, require_one_of
from plural_jax.method import Batch, Losses, Method, State

AXIS = "batch"
DTYPES = ("auto", "float32", "bfloat16")


def compute_dtype(name: str = "auto") -> np.dtype:
    """Returns the dtype of activations: for "auto", bfloat16 on accelerators and float32 on CPU."""
    require_one_of("dtype", name, DTYPES)
    if name == "auto":
        name = "float32" if jax.default_backend() == "cpu" else "bfloat16"
    return jnp.dtype(name)


def local_devices_for(batch_size: int) -> list[jax.Device]:
    """Returns this host's devices that share a global batch."""
    if jax.process_count() == 1 and batch_size < jax.device_count():
        return jax.local_devices()[:batch_size]
    count = jax.device_count()
    require(batch_size % count == 0, "batch_size", batch_size, f"a multiple of the {count} devices")
    return jax.local_devices()


def replicate(tree: Any, devices: list[jax.Device]) -> Any:
    """Returns a copy of `tree` on each device, along a new first axis."""
    # Under any axis name but pmap's own, the step would compile twice.
    sharding = NamedSharding(Mesh(np.array(devices), (AXIS,)), PartitionSpec(AXIS))
    copies = jax.tree.map(lambda x: np.broadcast_to(x, (len(devices), *np.shape(x))), tree)
    return jax.device_put(copies, sharding)


def to_host(replicated: Any) -> Any:
    """Returns one replica as NumPy arrays, which outlive the donation of `replicated`."""
    return jax.tree.map(lambda x: np.array(x[0]), jax.device_get(_first_shard(replicated)))


def on_first_replica(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles `function(state, ...)` for one device, to be called with a replicated state."""

    @jax.jit
    def unreplicated(state: State, *args: Any) -> Any:
        return function(jax.tree.map(lambda x: x[0], state), *args)

    return lambda state, *args: jax.device_get(unreplicated(_first_shard(state), *args))


def _first_shard(replicated: Any) -> Any:
    return jax.tree.map(lambda x: x.addressable_data(0), replicated)


class ParallelStep:
    """A method's train step on every device. Calls return at once, and donate the state."""

    def __init__(self, method: Method, devices: list[jax.Device]) -> None:
        def step(
            state: State, batch: Batch, seed: Array, done: Array, stop: Array
        ) -> tuple[State, tuple[Losses, Bool[Array, ""]]]:
            key = jax.random.fold_in(jax.random.key(seed), done)
            state, losses = method.train_step(state, batch, key, AXIS)
            # The hosts vote inside the step, so that all stop at the same one at no extra cost.
            return state, (losses, jax.lax.psum(stop, AXIS) > 0)

        self._count = len(devices)
        every_device = devices if jax.process_count() == 1 else None
        self.pmapped = jax.pmap(step, AXIS, donate_argnums=0, devices=every_device)

    def __call__(
        self, state: State, batch: Mapping[str, np.ndarray], seed: int, done: int, stop: bool
    ) -> tuple[State, tuple[Losses, Bool[Array, "devices"]]]:
        """Takes step `done + 1` on this host's `batch`. Also says if any host asked to `stop`."""
        shards = {name: x.reshape(self._count, -1, *x.shape[1:]) for name, x in batch.items()}
        scalars = (np.full(self._count, x, np.int32) for x in (seed, done, stop))
        return self.pmapped(state, shards, *scalars)
