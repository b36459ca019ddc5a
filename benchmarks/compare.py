"""Runs ours and the PyTorch peer in turn, and prints the first tables of docs/performance.md.

    python benchmarks/compare.py [--repeats 3] [--only train complete one-to-many start]

It needs PyTorch, and an idle machine. With a GPU it times the GPU's jobs, for which the peer takes
several minutes to compile.
"""

import argparse
import pathlib
import re
import statistics
import sys

import harness
from harness import CLI, TRAIN, header, row, run, spread

# Each row's group, job, name and batch.
ON_CPU = [
    ("train", "picnet-train", "PICNet train step", 4),
    ("complete", "picnet-complete", "Ranked completions", 20),
    ("one-to-many", "pix2pix-train", "One-to-many step, M = 1", 1),
]
ON_GPU = [
    ("train", "picnet-train", "PICNet train step", 32),
    ("complete", "picnet-complete", "Ranked completions", 50),
    ("one-to-many", "pix2pix-train", "One-to-many step, M = 1", 1),
    ("one-to-many", "pix2pix-train", "One-to-many step, M = 1", 32),
]
GROUPS = ("train", "complete", "one-to-many", "start")


def race(job: str, batch: int, modes: list[str], repeats: int) -> tuple[list[dict], list[dict]]:
    """Returns our figures, and those of the peer's fastest mode."""
    ours, peers = [], {mode: [] for mode in modes}
    for _ in range(repeats):
        for mode, figures in peers.items():
            figures.append(
                harness.timed("peers/time_peer.py", job, "--batch", batch, "--mode", mode)
            )
        ours.append(harness.timed("time_ours.py", job, "--batch", batch))
    return ours, min(peers.values(), key=median_ms)


def median_ms(figures: list[dict]) -> float:
    return statistics.median(each["ms"] for each in figures)


def whole_loop(folder: pathlib.Path, batch: int, steps: int, repeats: int) -> tuple[float, list]:
    """Trains from JPEG files. Returns the images a second, and each restart's time to a step."""
    photos = harness.write_photos(folder / "photos", [(500, 375)] * 200)
    fields = {"data.train": photos, "data.cache_megabytes": 0, "batch_size": batch}
    flags = [f"--config.{name}={value}" for name, value in fields.items()]
    flags += ["--config=picnet_imagenet", f"--workdir={folder / 'run'}"]
    flags += ["--config.validation_examples=1", "--config.log_every"]
    lines = run(*TRAIN, *flags, steps, "--config.num_steps", 4 * steps).lines
    rates = [float(m[1]) for _, line in lines if (m := re.search(r"([\d.]+) images/s", line))]
    restarts = [
        run(*TRAIN, *flags, 1, "--config.num_steps", 4 * steps + n + 1).first("step")
        for n in range(repeats)
    ]
    # The last row's steps were queued before its clock began.
    return statistics.median(rates[:-1]), restarts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    args = parser.parse_args()
    probe = run(sys.executable, "-c", "import jax; print(jax.devices()[0].device_kind)")
    device = probe.lines[-1][1].strip()
    on_cpu = device == "cpu"
    modes = ["released"] if on_cpu else ["tuned", "compiled"]
    print(f"On {device}. {harness.machine('torch')}. Medians (ranges) of {args.repeats} runs.")

    header("Job", "Batch", "PyTorch, ms", "plural-jax, ms", "Ratio", *["GiB"] * (not on_cpu))
    others = []
    for group, job, name, batch in ON_CPU if on_cpu else ON_GPU:
        if group not in args.only:
            continue
        ours, peer = race(job, batch, modes, args.repeats)
        theirs, own = (spread([each["ms"] for each in side], 1) for side in (peer, ours))
        ratio = f"{median_ms(peer) / median_ms(ours):.2f}×"
        memory = [] if on_cpu else [ours[0]["peak_gib"]]
        row(name, batch, f"{theirs}, `{peer[0]['mode']}`", own, ratio, *memory)
        if group == "train":
            with harness.scratch() as folder:
                steps = 5 if on_cpu else 100
                rate, restarts = whole_loop(pathlib.Path(folder), batch, steps, args.repeats)
            share = rate * median_ms(ours) / 1e3 / batch
            others.append(("The whole loop from JPEG files, over the bare step", f"{share:.0%}"))
            others.append(("Restarting that run, to its first step, s", spread(restarts, 1)))

    if "start" in args.only:
        with harness.scratch() as folder:
            photos = harness.write_photos(pathlib.Path(folder, "photos"), [(640, 480)])
            flags = photos / "0.jpg", "--box=200,150,160,160", "--samples=4", "--out", folder
            for name, words in {"complete": ("complete", *flags), "--help": ("--help",)}.items():
                seconds = [run(*CLI, *words).seconds for _ in range(args.repeats + 1)][1:]
                others.append((f"`plural-jax {name}`, start to exit, s", spread(seconds)))
    header("Job", "plural-jax")
    for cells in others:
        row(*cells)


if __name__ == "__main__":
    main()
