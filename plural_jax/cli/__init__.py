"""The `plural-jax` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from plural_jax import InputError, __version__

COMMANDS = {
    "complete": "fill a hole in a photo, in several ways",
    "studio": "paint holes and pick fills in a browser",
    "translate": "run every generator of a one-to-many model on an image",
    "evaluate": "score a model, or another tool's results",
    "attention": "show where a pixel of the hole looks",
    "walk": "animate a walk between completions",
    "export": "write a training run's model as one file",
    "import": "convert PyTorch checkpoints to a model file",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="plural-jax",
        description="One image in, many plausible images out.",
        epilog="To train: python -m plural_jax.main --config=configs/quickstart.py",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = importlib.import_module(f"plural_jax.cli.{name}_command")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except (InputError, OSError) as error:
        print(f"plural-jax: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
