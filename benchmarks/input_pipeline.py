"""Times the input pipeline alone, with the ImageNet config's augmentation and holes.

    python benchmarks/input_pipeline.py [--data FOLDER] [--workers N] [--size 256]

Without --data it makes JPEGs of ImageNet's usual size, and of 12 megapixels.
"""

import argparse
import contextlib
import itertools
import os
import pathlib
import tempfile
import time

from PIL import Image

from plural_jax.config.loading import load_config
from plural_jax.data import pipeline, sources
from plural_jax.training.picnet_job import build_examples

BATCH = 32


def make_jpegs(folder: pathlib.Path, size: tuple[int, int]) -> str:
    """Returns a list that names five JPEGs fifty times each."""
    folder.mkdir()
    for index, path in enumerate(sources.open_source(sources.SAMPLES, "--data")):
        Image.open(str(path)).convert("RGB").resize(size).save(folder / f"{index}.jpg", quality=92)
    (folder / "list.txt").write_text("".join(f"{index % 5}.jpg\n" for index in range(250)))
    return str(folder / "list.txt")


def measure(data: str, cached: bool, args: argparse.Namespace) -> tuple[float, float]:
    """Returns images a second, and milliseconds of this process's CPU time for each."""
    config = load_config("configs/picnet_imagenet.py")
    config.data.update(train=data, height=args.size, width=args.size, workers=args.workers)
    config.data.cache_megabytes *= cached
    examples = build_examples(config, training=True)
    batches = pipeline.training_batches(examples, BATCH, seed=0, workers=args.workers)
    with contextlib.closing(batches):
        # Fills the cache, and starts the readers.
        for _ in itertools.islice(batches, 1 + cached * min(len(examples) // BATCH, 400)):
            pass
        start, cpu, images = time.perf_counter(), time.process_time(), 0
        while (seconds := time.perf_counter() - start) < args.seconds:
            images += len(next(batches)["image"])
        return images / seconds, 1000 * (time.process_time() - cpu) / images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="any value of data.train")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=5, help="for each row")
    args = parser.parse_args()
    print(f"{args.size}², batch {BATCH}, {args.workers} workers, {os.cpu_count()} cores\n")
    print("| Photos | Cache | Images/s | Trainer's CPU ms an image |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        sets = (
            {args.data: args.data}
            if args.data
            else {
                f"{w}×{h} JPEG": make_jpegs(pathlib.Path(scratch, str(w)), (w, h))
                for w, h in ((500, 375), (4000, 3000))
            }
        )
        for (name, data), cached in itertools.product(sets.items(), (False, True)):
            rate, cpu = measure(data, cached, args)
            print(f"| {name} | {'on' if cached else 'off'} | {rate:,.0f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
