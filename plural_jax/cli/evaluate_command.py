"""plural-jax evaluate (--model M | --outputs DIR) --data DIR --out DIR"""

import argparse
import dataclasses
from typing import Any

from plural_jax.evaluation.metrics import METRICS
from plural_jax.evaluation.settings import PAPER_SAMPLES, RESIZES, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add(group: Any, flag: str, help: str, **options: Any) -> None:
        default = getattr(Settings, flag[2:].replace("-", "_"), None)
        help += "" if default is None or default is False else f" (default: {default})"
        group.add_argument(flag, default=default, help=help, **options)

    group: Any = parser.add_mutually_exclusive_group()
    add(group, "--model", "a model file or a workdir (default: the bundled model)", metavar="M")
    add(group, "--outputs", "another tool's <stem>_00.png, <stem>_01.png, …", metavar="DIR")
    add(parser, "--data", "the true images", metavar="DIR", required=True)
    add(parser, "--out", "gets metrics.json and report.html", metavar="DIR", required=True)
    add(parser, "--metrics", f"all, or some of {', '.join(METRICS)}", metavar="A,B")
    add(parser, "--seed", "for the masks and the samples", type=int, metavar="N")
    add(parser, "--limit", "take only the first N images", type=int, metavar="N")
    add(parser, "--size", "N or WxH (default: the model's, or the outputs')", type=size)
    add(parser, "--save-samples", "also write samples/, inputs/ and masks/", action="store_true")
    add(parser, "--batch-size", "images in progress at once", type=int, metavar="N")

    group = parser.add_argument_group("hole filling")
    add(group, "--masks", "centre, rectangles, strokes, wide, or a folder", metavar="KIND|DIR")
    add(group, "--resize", "how a photo is brought to that size", choices=RESIZES)
    text = f"for each image (default: {PAPER_SAMPLES}, or all the outputs)"
    add(group, "--samples", text, type=int, metavar="N")
    add(group, "--keep", "the paper's protocol picks among the best N", type=int, metavar="N")
    add(group, "--diversity-samples", "diversity compares the first N", type=int, metavar="N")
    add(group, "--blend", "score finished fills, as `complete` writes them", action="store_true")

    group = parser.add_argument_group("one-to-many data (default: a workdir's own, or A,B,B2,…)")
    add(group, "--panels", "what a sample stores; needed with --outputs", metavar="A,B,B2")
    add(group, "--parts", "the sub-folder of each panel, in place of strips", metavar="DIRS")
    add(group, "--derive", "how to make what is not stored", metavar="A=grey,…")
    add(group, "--panel-aspect", "a panel's width over its height", type=float, metavar="X")

    group = parser.add_argument_group("feature networks: a Hugging Face name or a safetensors file")
    add(group, "--lpips-weights", "VGG-16 or AlexNet", metavar="NAME")
    add(group, "--lpips-heads", "the lpips package's vgg.pth or alex.pth", metavar="FILE")
    add(group, "--inception-weights", "Inception v3", metavar="NAME")


def size(text: str) -> tuple[int, int]:
    width, cross, height = text.lower().partition("x")
    return int(height if cross else width), int(width)


def run(args: argparse.Namespace) -> int:
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(Settings)}
    settings = Settings(**given)

    from plural_jax.evaluation import report
    from plural_jax.evaluation.run import evaluate

    print(report.summary(evaluate(settings)))
    print(f"Wrote metrics.json, images.jsonl and report.html to {settings.out}")
    return 0
