"""Times one job as peers/time_peer.py does, on one accelerator or all the CPU; prints JSON."""

import argparse
import dataclasses
import json
import statistics
import time
from collections.abc import Callable

import jax
import numpy as np
from ml_collections import ConfigDict

from plural_jax.config.loading import load_config
from plural_jax.inference.completer import Completer
from plural_jax.inference.model_file import ModelFile
from plural_jax.runtime import compilation, cpu, devices
from plural_jax.training import one_to_many_job, picnet_job

Job = Callable[[], object]


def pixels(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


def centre_hole(side: int) -> np.ndarray:
    return np.pad(np.ones((side // 2, side // 2), bool), side // 4)


def picnet_config(side: int) -> ConfigDict:
    config = load_config("picnet_imagenet")
    config.data.update(height=side, width=side)
    return config


def train_step(method: devices.Method, batch: dict[str, np.ndarray], count: int) -> Job:
    local = (
        devices.local_devices_for(count) if jax.default_backend() == "cpu" else jax.devices()[:1]
    )
    step = devices.ParallelStep(method, local)
    state = devices.replicate(jax.device_get(jax.jit(method.init)(jax.random.key(0))), local)
    shards = {
        name: x.reshape(len(local), -1, *x.shape[1:])
        for name, x in (batch | {"index": np.arange(count, dtype=np.int32)}).items()
    }
    zeros = np.zeros(len(local), np.int32)
    # Like the peer's, the inputs are already on the device.
    inputs = jax.device_put((shards, zeros, zeros, zeros), jax.tree.leaves(state)[0].sharding)

    def run() -> object:
        nonlocal state
        state, _ = step.pmapped(state, *inputs)
        return state

    return run


def picnet_train(count: int, side: int) -> Job:
    hole = np.broadcast_to(centre_hole(side)[..., None], (count, side, side, 1))
    batch = {"image": pixels(count, side, side), "hole": hole}
    return train_step(picnet_job.build_method(picnet_config(side)), batch, count)


def pix2pix_train(count: int, side: int) -> Job:
    batch = {"source": pixels(count, side, side), "targets": pixels(count, 1, side, side)}
    return train_step(one_to_many_job.build_method(load_config("pix2pix_facades")), batch, count)


def untrained_model(config: ConfigDict) -> ModelFile:
    job = picnet_job if config.method == "picnet" else one_to_many_job
    method = job.build_method(config)
    weights = jax.jit(lambda key: method.weights(method.init(key)))(jax.random.key(0))
    return ModelFile(config.method, dataclasses.asdict(method.architecture), method.size, weights)


def picnet_complete(count: int, side: int) -> Job:
    """The paper's full-size network, from a NumPy photo to ranked NumPy pictures."""
    model = Completer(untrained_model(picnet_config(side)))
    image, hole = pixels(side, side), centre_hole(side)
    return lambda: list(model.complete(image, hole, samples=count, keep=10, blend=False))


JOBS = {
    "picnet-train": picnet_train,
    "picnet-complete": picnet_complete,
    "pix2pix-train": pix2pix_train,
}


def milliseconds(run: Job, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = run()
    jax.block_until_ready(result)
    return 1e3 * (time.perf_counter() - start) / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--batch", type=int, default=32, help="images, or samples to complete")
    parser.add_argument("--size", type=int, default=256)
    args = parser.parse_args()
    compilation.enable_cache()
    if args.job.endswith("train"):
        cpu.share_the_batch_among_cores(args.batch)
        cpu.keep_freed_memory()
    run, device = JOBS[args.job](args.batch, args.size), jax.devices()[0]
    first = milliseconds(run, 1)
    calls = 1 if device.platform == "cpu" else 5
    ms = statistics.median([milliseconds(run, calls) for _ in range(6)][1:])
    peak = (device.memory_stats() or {}).get("peak_bytes_in_use")
    figures = {
        "device": device.device_kind,
        "jax": jax.__version__,
        "first_call_s": round(first / 1e3, 1),
        "ms": round(ms, 2),
        "images_per_s": round(1e3 * args.batch / ms, 2),
        "peak_gib": round(peak / 2**30, 2) if peak else None,
    }
    print(json.dumps(vars(args) | figures))


if __name__ == "__main__":
    main()
