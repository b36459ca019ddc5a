"""The flags that `complete`, `attention` and `walk` share."""

import argparse
import re
from typing import TYPE_CHECKING, Any

from plural_jax.errors import require

if TYPE_CHECKING:
    from plural_jax.inference.completer import Completer
    from plural_jax.inference.completions import Completions


def add_completion_options(parser: argparse.ArgumentParser, samples: int) -> None:
    add = parser.add_argument
    add("--model", help="a model file or a workdir (default: the bundled model)")
    add("--samples", type=int, default=samples, help="completions to draw (default: %(default)s)")
    add("--seed", type=int, default=0, help="the same seed gives the same pictures (default: 0)")
    add("--temperature", type=float, default=1.0, help="0 is the prior's mean (default: 1)")
    add("--no-blend", action="store_true", help="paste the network's fill, with no added texture")
    add = parser.add_argument_group("marking the hole").add_argument
    add(
        "--box",
        type=whole_numbers,
        action="append",
        metavar="X,Y,WIDTH,HEIGHT",
        help="a rectangle to fill, from the top left; may be repeated",
    )
    add(
        "--extend",
        type=whole_numbers,
        default=0,
        metavar="PIXELS",
        help="grow the canvas on every side, or by LEFT,TOP,RIGHT,BOTTOM",
    )
    add("--dilate", type=int, default=0, metavar="PIXELS", help="widen the hole")
    add("--invert", action="store_true", help="fill what the mask and boxes do not mark")


def whole_numbers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in re.split(r"[,\s]+", text.strip()))
    except ValueError:
        message = f"expected whole numbers separated by commas, not {text!r}"
        raise argparse.ArgumentTypeError(message) from None


def completion_options(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the flags as arguments of `Completer.complete`."""
    names = ("samples", "seed", "temperature", "box", "extend", "dilate", "invert")
    return {name: getattr(args, name) for name in names} | {"blend": not args.no_blend}


def add_photo_and_mask(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", metavar="PHOTO")
    parser.add_argument("mask", metavar="MASK", nargs="?", help="white is the hole")


def complete_one(
    args: argparse.Namespace, keep: int, suffix: str
) -> tuple["Completer", "Completions"]:
    """Completes the one photo of a command that writes a single `suffix` file."""
    from plural_jax.inference.files import Inputs
    from plural_jax.inference.loading import load_completer

    Inputs([args.photo, args.mask, args.model]).protect([args.out])
    require(args.out.lower().endswith(suffix), "--out", args.out, f"a {suffix} file")
    model = load_completer(args.model)
    return model, model.complete(args.photo, args.mask, keep=keep, **completion_options(args))
