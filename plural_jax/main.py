"""Trains a model: python -m plural_jax.main --config=configs/quickstart.py"""

import argparse
import pathlib
import re
import sys
from collections.abc import Sequence

from plural_jax.errors import InputError

_FIELD = "--config."


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m plural_jax.main",
        description="Trains a model. The same command resumes.",
        epilog="--config.FIELD=VALUE overrides a field of the config, as in --config.num_steps=100",
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="store_true", help="show this, and the fields of --config")
    add("--config", metavar="FILE", help="such as configs/quickstart.py")
    add("--workdir", metavar="FOLDER", help="local or gs:// (default: workdirs/CONFIG_NAME)")
    add = parser.add_argument_group("several hosts").add_argument
    add("--distributed", action="store_true", help="find them through Slurm, MPI or the TPU pod")
    add("--coordinator", metavar="HOST:PORT", help="or give process 0's address, with these two:")
    add("--num_processes", metavar="N", type=int)
    add("--process_id", metavar="I", type=int, help="from 0 to N - 1")
    return parser


def _parse(argv: Sequence[str]) -> tuple[argparse.Namespace, dict[str, str]]:
    """Returns the flags, and the text of each overridden field."""
    parser = _parser()
    fields = {word.partition("=")[0] for word in argv if word.startswith(_FIELD)}
    for flag in fields:
        parser.add_argument(flag, dest=flag, nargs="?", const="true", help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    if args.help:
        parser.print_help()
    elif not args.config:
        parser.error("--config is required, as in --config=configs/quickstart.py")
    elif not (args.coordinator or args.distributed) and (args.num_processes or args.process_id):
        parser.error("--num_processes and --process_id need --coordinator")
    return args, {flag.removeprefix(_FIELD): getattr(args, flag) for flag in sorted(fields)}


def _run(args: argparse.Namespace, overrides: dict[str, str]) -> int:
    from plural_jax.config import common, loading

    config = loading.load_config(args.config)
    loading.override(config, overrides)
    if args.help:
        print(f"\nfields of {args.config}:")
        for name, value in common.flatten(config).items():
            print(f"  {_FIELD}{name}={value}")
        return 0
    common.check(config)

    from plural_jax.runtime import cpu, hosts
    from plural_jax.training.loop import train_and_evaluate

    if args.distributed or args.coordinator:
        hosts.connect(args.coordinator, args.num_processes, args.process_id)
    else:
        cpu.share_the_batch_among_cores(config.batch_size)
    cpu.keep_freed_memory()
    name = re.sub(r"\.py\b", "", pathlib.Path(args.config).name).replace(":", "_")
    name += f"_{config.scheme}" if "scheme" in overrides else ""
    outcome = train_and_evaluate(config, args.workdir or f"workdirs/{name}")
    return 128 + outcome.signal if outcome.signal else 0


def main(argv: Sequence[str] | None = None) -> int:
    args, overrides = _parse(sys.argv[1:] if argv is None else argv)
    try:
        return _run(args, overrides) if args.config else 0
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
