"""plural-jax export WORKDIR --out FILE"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workdir", metavar="WORKDIR", help="a training run, or a model file to convert")
    add("--out", required=True, metavar="FILE", help="the model file to write")
    add(
        "--dtype",
        choices=("float32", "float16"),
        default="float32",
        help="float16 halves the file (default: float32)",
    )


def run(args: argparse.Namespace) -> int:
    from plural_jax.inference.files import Inputs, report
    from plural_jax.inference.loading import read_model
    from plural_jax.inference.model_file import write_model_file

    Inputs([args.workdir]).protect([args.out])
    write_model_file(args.out, read_model(args.workdir), args.dtype)
    report(f"Wrote {args.out}")
    return 0
