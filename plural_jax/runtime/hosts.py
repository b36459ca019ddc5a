"""Several hosts, on jax.distributed."""

import contextlib
from collections.abc import Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

from plural_jax.errors import InputError, require

_MESSAGE_BYTES = 1024


def connect(coordinator: str | None, count: int | None, process_id: int | None) -> None:
    """Joins the other processes. With no `coordinator`, JAX asks Slurm, MPI or the TPU pod."""
    if coordinator is None:
        try:
            jax.distributed.initialize(num_processes=count, process_id=process_id)
        except ValueError as error:
            raise InputError(
                f"--distributed found no cluster ({error}) Pass --coordinator, --num_processes "
                "and --process_id"
            ) from None
        return
    host, _, port = coordinator.rpartition(":")
    require(bool(host) and port.isdigit(), "--coordinator", coordinator, "HOST:PORT")
    require(count is not None and count > 0, "--num_processes", count, "1 or more")
    require(process_id in range(count or 0), "--process_id", process_id, f"from 0 to {count} - 1")
    jax.distributed.initialize(
        coordinator,
        count,
        process_id,
        cluster_detection_method="deactivate",
        # Left alone, JAX would listen on every interface, even for a run on one machine.
        coordinator_bind_address=coordinator if host in ("localhost", "127.0.0.1") else None,
    )


def is_leader() -> bool:
    """Says whether this is the one process that writes logs and previews."""
    return jax.process_index() == 0


@contextlib.contextmanager
def failing_together() -> Iterator[None]:
    """Raises any host's InputError on all of them, so that none is left waiting."""
    if jax.process_count() == 1:
        yield
        return
    message = b""
    try:
        yield
    except (InputError, OSError) as error:
        message = str(error).encode(errors="replace")[:_MESSAGE_BYTES]
    padded = np.frombuffer(message.ljust(_MESSAGE_BYTES), np.uint8)
    for process, row in enumerate(multihost_utils.process_allgather(padded)):
        if text := row.tobytes().decode(errors="replace").strip():
            raise InputError(f"process {process}: {text}")
