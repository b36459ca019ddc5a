"""Times everyday commands at a usual size and at ten times it, from start to exit.

    python benchmarks/scaling.py [--only folder photo evaluate translate]

Each command runs once beforehand on its small input, so that nothing is left to compile.
"""

import argparse
import itertools
import multiprocessing
import pathlib
from collections.abc import Iterator

import harness
from harness import CLI, header, row, run, write_photos
from time_ours import untrained_model

from plural_jax.config.loading import load_config
from plural_jax.inference.model_file import write_model_file

MIXED = [(640, 480), (333, 500), (1280, 720), (256, 256), (1024, 1536)]
Commands = Iterator[tuple[str, tuple]]


def folders(scratch: pathlib.Path, count: int) -> Iterator[tuple[str, pathlib.Path]]:
    for n in (count, 10 * count):
        sizes = itertools.islice(itertools.cycle(MIXED), n)
        yield f"{n} photos of mixed sizes", write_photos(scratch / str(n), sizes)


def folder(scratch: pathlib.Path) -> Commands:
    for name, photos in folders(scratch, 20):
        yield name, ("complete", photos, "--box=80,80,120,120", "--samples=4", "--keep=2")


def photo(scratch: pathlib.Path) -> Commands:
    for width, height, hole in ((1275, 956, 285), (4032, 3024, 900)):
        photos = write_photos(scratch / str(width), [(width, height)])
        box = f"--box={width // 2},{height // 2},{hole},{hole}"
        yield f"{width}×{height}, a {hole}² hole, best 10 of 50", ("complete", photos, box)


def evaluate(scratch: pathlib.Path) -> Commands:
    for name, photos in folders(scratch, 20):
        yield name, ("evaluate", "--data", photos, "--samples=4")


def write_translator(path: pathlib.Path) -> None:
    write_model_file(path, untrained_model(load_config("one_to_many_grey")))


def translate(scratch: pathlib.Path) -> Commands:
    path = scratch / "model.safetensors"
    # In a process of its own, since a command's peak memory starts from this one's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write_translator, (path,))
    for name, photos in folders(scratch, 10):
        yield name, ("translate", photos, "--model", path)


JOBS = {job.__name__: job for job in (folder, photo, evaluate, translate)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    args = parser.parse_args()
    print(harness.machine())
    header("Command", "Input", "Seconds", "Peak GiB")
    for job in args.only:
        with harness.scratch() as scratch:
            for index, (name, words) in enumerate(JOBS[job](pathlib.Path(scratch))):
                command = *CLI, *words, "--out", pathlib.Path(scratch, "out")
                result = [run(*command) for _ in range(1 if index else 2)][-1]
                row(f"`{words[0]}`", name, f"{result.seconds:.1f}", f"{result.peak_gib:.2f}")


if __name__ == "__main__":
    main()
