"""Adds the fast recipe's changes to the paper's one at a time, and prints what each is worth.

    python scripts/recipe.py --steps 20000 --data DIR --out workdirs/recipe --config.data.train=DIR

Only Muon adds to the cost of a step, so equal steps are nearly equal time. The same command
resumes. --config.FIELD=VALUE overrides a field for every run.
"""

import argparse
import dataclasses
import pathlib
import sys
from collections.abc import Iterator, Mapping, Sequence

import comparison
from ml_collections import ConfigDict

from plural_jax.config import common, loading
from plural_jax.evaluation import report
from plural_jax.evaluation.run import evaluate

# The fields that each change takes from configs/picnet_fast.py.
CHANGES = {
    "rate": tuple(f"optimiser.{name}" for name in ("learning_rate", "beta", "warmup", "decay")),
    "muon": ("optimiser.muon",),
    "kl": ("loss.kl",),
    "ramp": ("loss.adversarial_delay", "loss.adversarial_ramp"),
    "smooth": ("model.upsampling",),
    "prefill": ("model.prefill",),
    "masks": ("data.masks.", "data.min_scale", "data.max_", "data.stretch"),
}
LONGER = 5
SCHEDULES = ("loss.kl_warmup", "loss.adversarial_delay", "loss.adversarial_ramp")


def scaled(name: str, steps: int, overrides: Mapping[str, str]) -> ConfigDict:
    """Returns a stock config, with its schedules and its KL weight fitted to this run."""
    config = loading.load_config(name)
    fields = common.flatten(config)
    config.update_from_flattened_dict(
        {field: fields[field] * steps // config.num_steps for field in SCHEDULES}
    )
    loading.override(config, {**overrides, "num_steps": str(steps)})
    # The KL is a mean over the latent, so this keeps the price of a nat.
    config.loss.kl *= config.data.height * config.data.width / 256**2 * config.model.latent / 128
    config.validate_every = steps
    return config


def runs(steps: int, overrides: Mapping[str, str]) -> Iterator[tuple[str, ConfigDict]]:
    config = scaled("picnet_imagenet", steps, overrides)
    fast = common.flatten(scaled("picnet_fast", steps, overrides))
    yield "paper", config
    for name, prefixes in CHANGES.items():
        config.update_from_flattened_dict({k: v for k, v in fast.items() if k.startswith(prefixes)})
        yield f"+{name}", config
    yield f"paper_x{LONGER}", scaled("picnet_imagenet", LONGER * steps, overrides)


def run(args: argparse.Namespace, overrides: Mapping[str, str]) -> None:
    settings = comparison.settings(args, metrics="psnr,lpips_hole,spread", samples=8)
    rows = [["run", "steps", "centre: PSNR", "LPIPS", "spread", "wide: PSNR", "LPIPS", "spread"]]
    for name, config in runs(args.steps, overrides):
        workdir = pathlib.Path(args.out, name)
        comparison.train(config, workdir)
        row = [name, f"{config.num_steps:,}"]
        for masks in ("centre", "wide"):
            where = {"model": str(workdir), "out": str(workdir / masks), "masks": masks}
            result = evaluate(dataclasses.replace(settings, diversity_samples=2, **where))
            figures = result["single"] | result["diversity"]
            row += [report.figure(value, metric) for metric, value in figures.items()]
        rows.append(row)
    comparison.publish(report.align(rows), pathlib.Path(args.out, "recipe.txt"))


def main(argv: Sequence[str] | None = None) -> int:
    return comparison.main(comparison.parser(__doc__), run, argv)


if __name__ == "__main__":
    sys.exit(main())
