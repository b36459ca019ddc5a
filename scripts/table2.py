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

from plural_jax.config import loading
from plural_jax.data import photos
from plural_jax.errors import InputError, require
from plural_jax.evaluation import inputs, report
from plural_jax.evaluation.lpips import Lpips
from plural_jax.evaluation.run import evaluate
from plural_jax.evaluation.settings import Settings
from plural_jax.picnet.architecture import PRIORS
from plural_jax.training.loop import train_and_evaluate

# Diversity over the whole image and in the hole, from Zheng, Cham and Cai (2019).
PUBLISHED = {
    "cvae": ("0.004", "0.014"),
    "instance_blind": ("0.015", "0.049"),
    "bicycle": ("0.027", "0.060"),
    "picnet": ("0.029", "0.088"),
}


def parse(argv: Sequence[str] | None) -> tuple[argparse.Namespace, dict[str, str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("--steps", type=int, required=True, help="the budget of each objective")
    add("--data", required=True, metavar="DIR", help="held-out photos to score")
    add("--out", required=True, metavar="DIR", help="gets a workdir and a report for each")
    add("--config", default="configs/picnet_imagenet.py", help="default: %(default)s")
    add("--objectives", nargs="+", choices=PRIORS, default=list(PRIORS), help="default: all")
    add("--limit", type=int, default=1000, help="photos to score (default: %(default)s)")
    add("--lpips-weights", default=Settings.lpips_weights, help="as for plural-jax evaluate")
    add("--lpips-heads", help="as for plural-jax evaluate")
    args, rest = parser.parse_known_args(argv)
    for word in rest:
        if not word.startswith("--config.") or "=" not in word:
            parser.error(f"{word} is neither a flag nor --config.FIELD=VALUE")
    return args, dict(word.removeprefix("--config.").split("=", 1) for word in rest)


def table(results: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [["objective", "whole", "hole", "95% interval", "paper: whole", "hole", "L1", "PSNR"]]
    for objective, result in results.items():
        low, high = result["intervals"]["diversity"]["diversity_hole"]
        ours = [report.figure(value, metric) for metric, value in result["diversity"].items()]
        errors = [report.figure(value, metric) for metric, value in result["single"].items()]
        published = PUBLISHED.get(objective, ("-", "-"))
        rows.append([objective, *ours, f"{low:.4f} to {high:.4f}", *published, *errors])
    return report.align(rows)


def run(args: argparse.Namespace, overrides: Mapping[str, str]) -> int:
    config = loading.load_config(args.config)
    require(config.method == "picnet", "--config", args.config, "a PICNet config")
    loading.override(config, {**overrides, "num_steps": str(args.steps)})
    settings = Settings(
        data=args.data,
        out=args.out,
        metrics="l1,psnr,diversity,diversity_hole",
        limit=args.limit,
        resize="stretch" if config.data.stretch else "crop",
        samples=Settings.diversity_samples,
        lpips_weights=args.lpips_weights,
        lpips_heads=args.lpips_heads,
    )
    # A wrong folder or missing weights should show now, and not after days of training.
    inputs.name_files(args.data, photos.find_images(args.data))
    weights = Lpips.load(args.lpips_weights, args.lpips_heads).name

    results = {}
    for objective in args.objectives:
        config.model.objective = objective
        workdir = pathlib.Path(args.out, objective)
        outcome = train_and_evaluate(config, workdir)
        if outcome.signal:
            return 128 + outcome.signal
        if outcome.step != args.steps:
            raise InputError(f"{workdir} is past --steps, at {outcome.step}: choose another --out")
        where = {"model": str(workdir), "out": str(workdir / "evaluation")}
        results[objective] = evaluate(dataclasses.replace(settings, **where))
    text = f"{table(results)}\nAfter {args.steps:,} steps each. LPIPS: {weights}\n"
    pathlib.Path(args.out, "table2.txt").write_text(text, encoding="utf-8")
    print(text, end="")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(run(*parse(None)))
    except (InputError, OSError) as error:
        sys.exit(f"table2: {error}")
