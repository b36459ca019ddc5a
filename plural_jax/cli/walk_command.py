"""plural-jax walk PHOTO MASK --out FILE.gif"""

import argparse

from plural_jax.cli.completion_options import (
    add_completion_options,
    add_photo_and_mask,
    complete_one,
)
from plural_jax.errors import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_photo_and_mask(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="FILE.gif", help="the animation, which loops")
    add("--stops", type=int, default=4, help="how many of the best to visit (default: 4)")
    add("--steps", type=int, default=12, help="frames from one stop to the next (default: 12)")
    add_completion_options(parser, samples=16)


def run(args: argparse.Namespace) -> int:
    from plural_jax.inference.files import report

    require(args.stops >= 2, "--stops", args.stops, "2 or more")
    model, completions = complete_one(args, keep=args.stops, suffix=".gif")
    model.walk(completions, args.steps).save(args.out)
    report(f"Wrote {args.out}")
    return 0
