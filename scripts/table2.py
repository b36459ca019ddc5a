"""Trains each objective for the same number of steps, and prints PICNet's Table 2.

    python scripts/table2.py --steps 100000 --data DIR --out workdirs/table2

The same command resumes. --config.FIELD=VALUE overrides a field for every objective.
"""

import argparse
import dataclasses
import pathlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import comparison

from plural_jax.config import loading
from plural_jax.errors import require
from plural_jax.evaluation import report
from plural_jax.evaluation.run import evaluate
from plural_jax.evaluation.settings import Settings
from plural_jax.picnet.architecture import PRIORS

# Diversity over the whole image and in the hole, from Zheng, Cham and Cai (2019).
PUBLISHED = {
    "cvae": ("0.004", "0.014"),
    "instance_blind": ("0.015", "0.049"),
    "bicycle": ("0.027", "0.060"),
    "picnet": ("0.029", "0.088"),
}


def table(results: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [["objective", "whole", "hole", "95% interval", "paper: whole", "hole", "L1", "PSNR"]]
    for objective, result in results.items():
        low, high = result["intervals"]["diversity"]["diversity_hole"]
        ours = [report.figure(value, metric) for metric, value in result["diversity"].items()]
        errors = [report.figure(value, metric) for metric, value in result["single"].items()]
        published = PUBLISHED.get(objective, ("-", "-"))
        rows.append([objective, *ours, f"{low:.4f} to {high:.4f}", *published, *errors])
    return report.align(rows)


def run(args: argparse.Namespace, overrides: Mapping[str, str]) -> None:
    config = loading.load_config(args.config)
    require(config.method == "picnet", "--config", args.config, "a PICNet config")
    loading.override(config, {**overrides, "num_steps": str(args.steps)})
    settings = comparison.settings(
        args,
        metrics="l1,psnr,diversity,diversity_hole",
        resize="stretch" if config.data.stretch else "crop",
        samples=Settings.diversity_samples,
    )
    results = {}
    for objective in args.objectives:
        config.model.objective = objective
        workdir = pathlib.Path(args.out, objective)
        comparison.train(config, workdir)
        where = {"model": str(workdir), "out": str(workdir / "evaluation")}
        results[objective] = evaluate(dataclasses.replace(settings, **where))
    weights = results[objective]["weights"]["diversity"]
    text = f"{table(results)}\nAfter {args.steps:,} steps each. LPIPS: {weights}"
    comparison.publish(text, pathlib.Path(args.out, "table2.txt"))


def main(argv: Sequence[str] | None = None) -> int:
    parser = comparison.parser(__doc__)
    add = parser.add_argument
    add("--config", default="configs/picnet_imagenet.py", help="default: %(default)s")
    add("--objectives", nargs="+", choices=PRIORS, default=list(PRIORS), help="default: all")
    return comparison.main(parser, run, argv)


if __name__ == "__main__":
    sys.exit(main())
