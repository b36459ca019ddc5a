"""Scores a data set, and writes metrics.json, images.jsonl and report.html."""

import collections
import dataclasses
import importlib
import json
import math
import pathlib
import platform
import tempfile
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any

import jax
import tqdm

import plural_jax
from plural_jax.errors import InputError
from plural_jax.evaluation import metrics, report, sample_files
from plural_jax.evaluation.cases import Case, Task
from plural_jax.evaluation.completion import Completion
from plural_jax.evaluation.scoring import Measures, Scorer
from plural_jax.evaluation.settings import Settings, flag
from plural_jax.evaluation.tally import Tally
from plural_jax.evaluation.translation import LAYOUT, Translation
from plural_jax.runtime.compilation import enable_cache

# Heusel et al. ask for this many images.
FID_IMAGES = 10_000
HOLE_FIELDS = ("masks", "resize", "samples", "keep", "blend")
PACKAGES = ("jax", "jaxlib", "flax", "numpy", "PIL", "cv2", "skimage")


def evaluate(settings: Settings) -> dict[str, Any]:
    """Returns what metrics.json holds."""
    out = pathlib.Path(settings.out)
    if settings.save_samples:
        _check_room_for_samples(out, pathlib.Path(settings.data))
    enable_cache()
    task = _open_task(settings)
    count = len(task.names)
    chosen = metrics.choose(settings.metrics, has_holes="holes" in task.facts)
    if count < 2 and {"fid", "kid"} & set(chosen):
        raise InputError("fid and kid compare sets of images, and there is only one")
    scorer = Scorer(settings, chosen)
    out.mkdir(parents=True, exist_ok=True)

    def measure(case: Case) -> Measures:
        if settings.save_samples:
            sample_files.save(case, out)
        return scorer(case)

    # Results appear only once all are ready, so that a failed run leaves an earlier one whole.
    with tempfile.TemporaryDirectory(prefix=".evaluating-", dir=out) as folder:
        staging = pathlib.Path(folder)
        tally = Tally(chosen, count, staging)
        stream = _stream(task, measure, settings.batch_size)
        with (staging / "images.jsonl").open("w") as log:
            for index, measures in enumerate(tqdm.tqdm(stream, total=count, unit="image")):
                tally.add(index, measures)
                print(_log_line(task.names[index], measures), file=log)
        results = tally.figures()
        if "holes" in task.facts and settings.masks != "centre":
            results["by_share"] = tally.by_share()
        networks = {metric: metrics.METRICS[metric].network for metric in chosen}
        results |= {
            "images": count,
            "weights": {metric: scorer.weights[name] for metric, name in networks.items() if name},
            "notes": task.notes + _caveats(chosen, results, count),
            "settings": dataclasses.asdict(settings) | task.facts,
            "command": settings.command(),
            "versions": _versions(),
        }
        (staging / "metrics.json").write_text(json.dumps(results, indent=2) + "\n")
        report.write(staging / "report.html", results, task, *tally.telling_cases())
        for name in ("images.jsonl", "metrics.json", "report.html"):
            (staging / name).replace(out / name)
    return results


def _open_task(settings: Settings) -> Task:
    model: Any = None if settings.outputs else plural_jax.load(settings.model)
    translates = hasattr(model, "translate") if model else bool(settings.panels)
    for field in HOLE_FIELDS if translates else LAYOUT:
        if getattr(settings, field) != getattr(Settings, field):
            kind = (
                "hole filling" if translates else "one-to-many models, or --outputs with --panels"
            )
            raise InputError(f"{flag(field)} is only for {kind}")
    return Translation(settings, model) if translates else Completion(settings, model)


def _stream(task: Task, measure: Callable[[Case], Measures], batch_size: int) -> Iterator[Measures]:
    """Keeps `batch_size` images in flight. No array spans two, so no figure can depend on it."""
    # Alone, or every thread would compile the networks.
    yield measure(task.case(0))
    with futures.ThreadPoolExecutor(batch_size) as pool:
        pending = collections.deque[futures.Future[Measures]]()
        for index in range(1, len(task.names)):
            pending.append(pool.submit(measure, task.case(index)))
            if len(pending) == batch_size:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _check_room_for_samples(out: pathlib.Path, data: pathlib.Path) -> None:
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError("--out is inside --data, where saved samples would pass for data")
    for folder in (out / name for name in sample_files.FOLDERS):
        if any(folder.glob("*")):
            raise InputError(f"{folder} already holds files: remove it, or choose another --out")


def _log_line(name: str, measures: Measures) -> str:
    rows = {
        row: {metric: value for metric, value in values.items() if not math.isnan(value)}
        for row, values in measures.values.items()
    }
    return json.dumps({"name": name, "share": measures.share, **rows})


def _caveats(chosen: list[str], results: dict[str, Any], count: int) -> list[str]:
    notes = []
    if "fid" in chosen and count < FID_IMAGES:
        notes.append(
            f"{count:,} images are too few for FID, which wants {FID_IMAGES:,}: it comes out too "
            "high, by more than its interval shows. Compare sets of one size only, or use KID."
        )
    if "is" in chosen and count < FID_IMAGES:
        notes.append(f"IS grows with the size of a set: compare it only with others of {count:,}.")
    for metric in chosen:
        if metric not in results["single"] | results["diversity"]:
            flat = metric == "gradient_ratio"
            cause = "the truth is flat in every hole" if flat else "an image has only one sample"
            notes.append(f"{metric} has no value, since {cause}.")
    return notes


def _versions() -> dict[str, str]:
    return {
        "plural-jax": plural_jax.__version__,
        "python": platform.python_version(),
        **{name: importlib.import_module(name).__version__ for name in PACKAGES},
        "device": jax.devices()[0].device_kind,
    }
