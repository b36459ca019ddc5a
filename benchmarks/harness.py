"""Runs and times commands, and makes inputs for them from scikit-image's photos."""

import dataclasses
import json
import os
import pathlib
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from importlib import metadata
from typing import Any

import numpy as np
from PIL import Image
from skimage import data

HERE = pathlib.Path(__file__).parent
CLI = (str(pathlib.Path(sys.executable).with_name("plural-jax")),)
TRAIN = (sys.executable, "-m", "plural_jax.main")


@dataclasses.dataclass
class Run:
    seconds: float
    peak_gib: float
    lines: list[tuple[float, str]]  # of output, each with its time since the start

    def first(self, prefix: str) -> float:
        return next(at for at, line in self.lines if line.startswith(prefix))


def run(*command: object) -> Run:
    start, words = time.perf_counter(), list(map(str, command))
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words, **pipes) as process:
        lines = [(time.perf_counter() - start, line) for line in process.stdout or ()]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed:\n{''.join(line for _, line in lines[-20:])}")
    bytes_each = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * bytes_each / 2**30, lines)


def timed(script: str, job: str, *flags: object) -> dict[str, Any]:
    """Returns the figures of time_ours.py or peers/time_peer.py."""
    lines = run(sys.executable, HERE / script, job, *flags).lines
    return next(json.loads(line) for _, line in lines if line.startswith("{"))


def spread(values: Sequence[float], digits: int = 2) -> str:
    """Returns the median, and the range if there is one."""
    median, low, high = (f"{f(values):,.{digits}f}" for f in (statistics.median, min, max))
    return f"{median} ({low}–{high})" if len(values) > 1 else median


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def machine(*packages: str) -> str:
    cpuinfo = pathlib.Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("jax", *packages))
    cpu = next(names, platform.processor())
    return f"{os.cpu_count()} cores of {cpu}; Python {platform.python_version()}, {versions}"


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="plural-jax-benchmark-")


def write_photos(folder: pathlib.Path, sizes: Iterable[tuple[int, int]]) -> pathlib.Path:
    """Writes a JPEG of each (width, height). Grain stands in for what enlarging cannot give."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    photos = [
        Image.fromarray(x()) for x in (data.coffee, data.chelsea, data.rocket, data.astronaut)
    ]
    for index, size in enumerate(sizes):
        grain = rng.integers(-6, 7, (size[1], size[0], 1), np.int16)
        pixels = np.array(photos[index % len(photos)].resize(size)) + grain
        Image.fromarray(np.uint8(pixels.clip(0, 255))).save(folder / f"{index}.jpg", quality=92)
    return folder
