"""The results for people: one self-contained page, and a table for the terminal."""

import base64
import pathlib
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from plural_jax.data import photos
from plural_jax.evaluation.cases import Case, Pixels, Task
from plural_jax.evaluation.metrics import METRICS

EXTRA_SAMPLES = 7


def write(
    path: pathlib.Path,
    results: Mapping[str, Any],
    task: Task,
    ordered_by: str,
    cases: Mapping[str, tuple[int, float]],
) -> None:
    """Draws `cases` again, since keeping every image until the end would not stream."""
    loader = jinja2.PackageLoader("plural_jax.evaluation", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"figure": figure, "data_url": _data_url, "label": _label}
    shown = {index: task.case(index) for index in {index for index, _ in cases.values()}}
    page = environment.get_template("report.html").render(
        results=results,
        metrics=METRICS,
        rows=_rows(results),
        ordered_by=ordered_by,
        cases=[
            (title, shown[index].name, value, _pictures(shown[index]))
            for title, (index, value) in cases.items()
        ],
    )
    # A file's name need not be valid Unicode.
    path.write_text(page, encoding="utf-8", errors="replace")


def summary(results: Mapping[str, Any]) -> str:
    columns = list(results["single"])
    table = [["", *columns]]
    table += [[row, *(figure(results[row][m], m) for m in columns)] for row in _rows(results)]
    lines = [align(table)] if columns else []
    lines += [f"{m}: {figure(value, m)}" for m, value in results["diversity"].items()]
    for weights in dict.fromkeys(results["weights"].values()):
        users = [metric for metric, name in results["weights"].items() if name == weights]
        lines.append(f"Weights for {', '.join(users)}: {weights}")
    return "\n".join([*lines, *results["notes"]])


def align(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for label, *cells in table
    )


def figure(value: float, metric: str) -> str:
    return f"{value:z.{METRICS[metric].decimals}f}"


def _rows(results: Mapping[str, Any]) -> list[str]:
    repeats = ["ranked", "paper"] if "generator_0" in results else []
    return [row for row in results["intervals"] if row not in ("diversity", *repeats)]


def _pictures(case: Case) -> list[dict[str, Pixels]]:
    """Returns strips of captioned pictures."""
    strip = {"input": case.source}
    if case.hole is None:
        for index, (row, attempt) in enumerate(case.rows.items()):
            strip |= {row: attempt.image, f"target_{index}": attempt.truth}
        return [strip]
    strip["truth"] = case.rows["single"].truth
    strip |= {row: attempt.image for row, attempt in (case.rows | case.baselines).items()}
    others = enumerate(case.samples[1 : 1 + EXTRA_SAMPLES], 1)
    return [strip, {f"sample_{index:02d}": sample for index, sample in others}]


def _label(row: str) -> str:
    return row.replace("_", " ").capitalize()


def _data_url(pixels: Pixels) -> str:
    return "data:image/png;base64," + base64.b64encode(photos.encode_png(pixels)).decode()
