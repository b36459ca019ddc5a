"""plural-jax complete PHOTO MASK --out DIR"""

import argparse

from plural_jax.cli.completion_options import add_completion_options, completion_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photo", metavar="PHOTO", help="a photo, or a folder of photos")
    add("mask", metavar="MASK", nargs="?", help="white is the hole; or a folder, matched by name")
    add("--out", required=True, metavar="DIR", help="gets <stem>_00.png, …, best first")
    add("--keep", type=int, default=10, help="how many of the best to write (default: 10)")
    add_completion_options(parser, samples=50)


def run(args: argparse.Namespace) -> int:
    from etils import epath

    from plural_jax.errors import InputError
    from plural_jax.inference import files
    from plural_jax.inference.canvas import check_marking
    from plural_jax.inference.completer import check_sampling
    from plural_jax.inference.completions import output_paths
    from plural_jax.inference.loading import load_completer
    from plural_jax.inference.mask_folders import MaskFinder

    check_sampling(args.samples, args.keep, args.seed, args.temperature)
    check_marking(args.mask, args.box, args.extend, args.dilate, args.invert)
    out = epath.Path(args.out)
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file")
    paths = files.list_photos(args.photo)
    masks = MaskFinder(args.mask, args.photo)
    inputs = files.Inputs([*paths, *masks.paths, args.model])
    stems = files.output_stems(masks.without_masks(paths))
    model = load_completer(args.model)
    keep = min(args.keep, args.samples)

    def complete(path: epath.Path, stem: str) -> None:
        inputs.protect(output_paths(out, stem, keep))
        completions = model.complete(path, masks.find(path), keep=keep, **completion_options(args))
        completions.save(out, stem)

    failures = files.for_each_photo(stems, complete)
    if done := len(stems) - failures:
        each = f" of each of {done} photos" if done > 1 else ""
        files.report(f"Wrote the best {keep} of {args.samples} completions{each} to {out}")
    return 1 if failures else 0
