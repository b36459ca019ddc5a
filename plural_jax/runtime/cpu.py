"""Sets a process up to train fast on a CPU. With an accelerator, it changes nothing that runs."""

import ctypes
import os
import platform

import cv2
import jax

# Each device holds its own copy of the weights and of Adam's state.
_MOST_DEVICES = 8
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h
# By default XLA aborts once a device has waited 40 s for another, as it has after Ctrl-Z.
_PATIENCE = "--xla_cpu_collective_call_terminate_timeout_seconds=1000000000"


def share_the_batch_among_cores(batch_size: int) -> None:
    """XLA runs a narrow convolution on one core, so each core becomes a device. Call it first."""
    flags = os.getenv("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] < 0 and "device_count" not in flags:
        counts = range(1, min(cv2.getNumberOfCPUs(), _MOST_DEVICES) + 1)
        jax.config.update("jax_num_cpu_devices", max(n for n in counts if batch_size % n == 0))
        os.environ["XLA_FLAGS"] = f"{_PATIENCE} {flags}"


def keep_freed_memory() -> None:
    """Otherwise each step's scratch memory goes back to the kernel, to be faulted in again."""
    if jax.default_backend() == "cpu" and platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(option, value)
