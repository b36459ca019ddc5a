"""What a run leaves to be watched: JSON lines, TensorBoard events and preview pictures."""

import contextlib
import json
import os
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from etils import epath
from jaxtyping import UInt8
from tensorboardX import SummaryWriter

from plural_jax.data.photos import encode_png
from plural_jax.runtime.workdir import is_remote, write_whole


class Writers:
    """Carries on after `step`. What a killed run wrote beyond its last checkpoint is redone."""

    def __init__(self, workdir: epath.Path, step: int) -> None:
        self._workdir = workdir
        # Objects in a bucket cannot grow, so their files grow here and `flush` copies them over.
        self._staging = tempfile.TemporaryDirectory() if is_remote(workdir) else None
        self._local = epath.Path(self._staging.name) if self._staging else workdir
        self._copied: dict[epath.Path, int] = {}
        for name in ("metrics.jsonl", "validation.jsonl"):
            write_whole(self._local / name, _rows_up_to(workdir / name, step))
        self._events = SummaryWriter(os.fspath(self._local / "tensorboard"), purge_step=step + 1)

    def losses(self, step: int, losses: Mapping[str, float], images_per_second: float) -> None:
        # The rate is left out of the rows, which are then the same in every run of one config.
        self._append("metrics.jsonl", {"step": step, **losses})
        self._scalars(step, "loss", losses)
        self._scalars(step, "speed", {"images_per_second": images_per_second})

    def validation(
        self,
        step: int,
        figures: Mapping[str, float],
        preview: UInt8[np.ndarray, "h w 3"],
        examples: int,
        held_out: bool,
    ) -> epath.Path:
        """Returns the preview's path."""
        label = "validation" if held_out else "training_images"
        self._append(
            "validation.jsonl", {"step": step, "on": label, "examples": examples, **figures}
        )
        self._scalars(step, label, figures)
        self._events.add_image(f"{label}/preview", preview, step, dataformats="HWC")
        path = self._workdir / "previews" / f"{step:07d}_{label}.png"
        path.parent.mkdir(exist_ok=True)
        write_whole(path, encode_png(preview))
        self.flush()
        return path

    def flush(self) -> None:
        self._events.flush()
        if not self._staging:
            return
        for file in (*self._local.glob("*.jsonl"), *self._local.glob("tensorboard/*")):
            if self._copied.get(file) != (length := file.stat().length):
                copy = self._workdir / file.relative_to(self._local)
                copy.parent.mkdir(exist_ok=True)
                write_whole(copy, file.read_bytes())
                self._copied[file] = length

    def close(self) -> None:
        self._events.close()
        self.flush()
        if self._staging:
            self._staging.cleanup()

    def _append(self, name: str, row: Mapping[str, Any]) -> None:
        with (self._local / name).open("a") as file:
            file.write(json.dumps(row) + "\n")

    def _scalars(self, step: int, group: str, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._events.add_scalar(f"{group}/{name}", value, step)


def _rows_up_to(file: epath.Path, step: int) -> bytes:
    kept = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with contextlib.suppress(ValueError):  # A kill can cut the last row short.
            if json.loads(line)["step"] <= step:
                kept.append(line + b"\n")
    return b"".join(kept)
