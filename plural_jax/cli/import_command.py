"""plural-jax import DIR --out FILE"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="holds the latest_net_*.pth files of PICNet or pix2pix")
    add("--out", required=True, metavar="FILE", help="the model file to write")


def run(args: argparse.Namespace) -> int:
    from etils import epath

    from plural_jax.inference.files import Inputs, report
    from plural_jax.inference.importing import import_checkpoints
    from plural_jax.inference.model_file import write_model_file

    model = import_checkpoints(args.folder)
    Inputs(epath.Path(args.folder).glob("*.pth")).protect([args.out])
    write_model_file(args.out, model, "float32")
    report(f"Wrote {args.out}")
    return 0
