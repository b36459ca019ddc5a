"""plural-jax translate IMAGE --model WORKDIR_OR_FILE --out DIR"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", metavar="IMAGE", help="a source image, or a folder of them")
    add("--model", required=True, metavar="WORKDIR_OR_FILE", help="a one-to-many model")
    add("--out", required=True, metavar="DIR", help="gets <stem>_0.png, <stem>_1.png, …")
    add("--native", action="store_true", help="run at full resolution, not the training size")
    add("--seed", type=int, default=0, help="of the dropout (default: 0)")
    add("--no-dropout", dest="dropout", action="store_false", help="turn the dropout off")


def run(args: argparse.Namespace) -> int:
    from etils import epath

    from plural_jax.errors import InputError
    from plural_jax.inference import files
    from plural_jax.inference.canvas import require_count
    from plural_jax.inference.loading import load_translator
    from plural_jax.inference.translator import output_paths

    require_count("seed", args.seed, 0)
    out = epath.Path(args.out)
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file")
    paths = files.list_photos(args.image)
    inputs = files.Inputs([*paths, args.model])
    model = load_translator(args.model)
    count = model.architecture.generators

    def translate(path: epath.Path, stem: str) -> None:
        inputs.protect(output_paths(out, stem, count))
        model.translate(path, args.seed, args.native, args.dropout).save(out, stem)

    failures = files.for_each_photo(files.output_stems(paths), translate)
    if written := count * (len(paths) - failures):
        files.report(f"Wrote {written} picture{'s' * (written > 1)} to {out}")
    return 1 if failures else 0
