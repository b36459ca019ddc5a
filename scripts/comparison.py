"""What the scripts that train several runs and compare them share."""

import argparse
import pathlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from plural_jax.data import photos
from plural_jax.errors import InputError
from plural_jax.evaluation import inputs
from plural_jax.evaluation.lpips import Lpips
from plural_jax.evaluation.settings import Settings
from plural_jax.training.loop import train_and_evaluate


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("--steps", type=int, required=True, help="the budget of each run")
    add("--data", required=True, metavar="DIR", help="held-out photos to score")
    add("--out", required=True, metavar="DIR", help="gets a workdir and a report for each run")
    add("--limit", type=int, default=1000, help="photos to score (default: %(default)s)")
    add("--lpips-weights", default=Settings.lpips_weights, help="as for plural-jax evaluate")
    add("--lpips-heads", help="as for plural-jax evaluate")
    return parser


def main(
    parser: argparse.ArgumentParser,
    run: Callable[[argparse.Namespace, Mapping[str, str]], None],
    argv: Sequence[str] | None,
) -> int:
    args, rest = parser.parse_known_args(argv)
    for word in rest:
        if not word.startswith("--config.") or "=" not in word:
            parser.error(f"{word} is neither a flag nor --config.FIELD=VALUE")
    try:
        run(args, dict(word.removeprefix("--config.").split("=", 1) for word in rest))
    except (InputError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0


def settings(args: argparse.Namespace, **fields: Any) -> Settings:
    # A wrong folder or missing weights should show now, and not after days of training.
    inputs.name_files(args.data, photos.find_images(args.data))
    Lpips.load(args.lpips_weights, args.lpips_heads)
    shared = ("data", "out", "limit", "lpips_weights", "lpips_heads")
    return Settings(**{name: getattr(args, name) for name in shared}, **fields)


def train(config: ConfigDict, workdir: pathlib.Path) -> None:
    outcome = train_and_evaluate(config, workdir)
    if outcome.signal:
        sys.exit(128 + outcome.signal)
    if outcome.step != config.num_steps:
        raise InputError(f"{workdir} is past --steps, at {outcome.step}: choose another --out")


def publish(table: str, path: pathlib.Path) -> None:
    path.write_text(f"{table}\n", encoding="utf-8")
    print(table)
