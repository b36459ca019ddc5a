import json
import pathlib

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from plural_jax import cli
from plural_jax.evaluation import weight_files
from tests.evaluation import seeded


@pytest.fixture(scope="session")
def golden():
    return json.loads(pathlib.Path(__file__).with_name("golden.json").read_text())


@pytest.fixture
def evaluate(tmp_path):
    """Runs the command, and returns its metrics.json."""

    def run(*words, out="out"):
        assert cli.main(["evaluate", "--out", str(tmp_path / out), *map(str, words)]) == 0
        return json.loads((tmp_path / out / "metrics.json").read_text())

    return run


@pytest.fixture
def refusal(tmp_path, capsys):
    """Runs a command that must fail, and returns what it said."""

    def run(*words, out="refused"):
        assert cli.main(["evaluate", "--out", str(tmp_path / out), *map(str, words)]) == 1
        assert not (tmp_path / out / "metrics.json").exists()
        return capsys.readouterr().err

    return run


@pytest.fixture
def write(tmp_path):
    """Saves an array, or a grey level at 64², and returns the top folder of `name`."""

    def save(name, pixels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        flat = isinstance(pixels, int)
        Image.fromarray(np.full((64, 64, 3), pixels, np.uint8) if flat else pixels).save(path)
        return tmp_path / pathlib.Path(name).parts[0]

    return save


@pytest.fixture
def data(write):
    a, b = seeded.images()
    write("data/a.png", a)
    write("data/b.png", b)
    return write("data/c.png", a[::-1])


@pytest.fixture
def lpips_flags(golden, tmp_path, monkeypatch):
    """A seeded AlexNet in a file, and heads that need no download."""
    save_file(seeded.backbone(golden["alex"]["shapes"]), tmp_path / "alex.safetensors")
    heads = seeded.heads(golden["alex"]["widths"])
    monkeypatch.setattr(weight_files, "read_heads", lambda *_: heads)
    return ["--lpips-weights", str(tmp_path / "alex.safetensors")]
