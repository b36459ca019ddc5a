"""plural-jax attention PHOTO MASK --at X,Y --out FILE.png"""

import argparse

from plural_jax.cli.completion_options import (
    add_completion_options,
    add_photo_and_mask,
    complete_one,
    whole_numbers,
)
from plural_jax.errors import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_photo_and_mask(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="FILE.png", help="the best completion, and its heat map")
    add("--at", type=whole_numbers, metavar="X,Y", help="a pixel in the hole (default: its middle)")
    add_completion_options(parser, samples=8)


def run(args: argparse.Namespace) -> int:
    from plural_jax.inference.files import report

    require(args.at is None or len(args.at) == 2, "--at", args.at, "X,Y")
    model, completions = complete_one(args, keep=1, suffix=".png")
    model.attention(completions, args.at).save(args.out)
    report(f"Wrote {args.out}")
    return 0
