import numpy as np
import pytest

from plural_jax.config import one_to_many
from plural_jax.inference.model_file import write_model_file
from tests import tiny_translator
from tests.evaluation import seeded


def strip(*levels):
    return np.hstack([np.full((64, 64, 3), level, np.uint8) for level in levels])


@pytest.fixture
def model(tmp_path):
    write_model_file(tmp_path / "tiny.safetensors", tiny_translator.model_file())
    return ["--model", tmp_path / "tiny.safetensors"]


def test_each_generator_meets_its_own_target(evaluate, write):
    write("outputs/x_00.png", 103)
    flags = ["--outputs", write("outputs/x_01.png", 193), "--metrics", "l1"]
    results = evaluate(*flags, "--data", write("d/x.png", strip(100, 0, 200)), "--panels", "B,A,B2")
    rows = ("generator_0", "generator_1", "single", "paper", "source_0", "source_1")
    assert [results[row]["l1"] for row in rows] == [3, 7, 5, 5, 100, 200]


def test_saved_outputs_give_the_same_figures(evaluate, model, write, lpips_flags, tmp_path):
    a, b = seeded.images()
    for name, panels in {"x": (a, b, a[::-1]), "y": (b, a, b[::-1])}.items():
        for role, panel in zip(("A", "B", "B2"), panels, strict=True):
            data = write(f"folders/{role}/{name}.png", panel)
    flags = ["--data", data, "--metrics", "l1,ssim,lpips,diversity", *lpips_flags]
    drawn = evaluate(*model, *flags, "--save-samples")
    read = evaluate("--outputs", tmp_path / "out/samples", "--panels", "A,B,B2", *flags)
    assert drawn["generator_0"] != drawn["generator_1"] and drawn["diversity"]["diversity"] > 0
    for key in ("generator_0", "generator_1", "diversity", "intervals"):
        assert read[key] == drawn[key]


def test_what_cannot_apply_is_refused(refusal, model, write):
    flags = [*model, "--data", write("strips/x.png", strip(0, 1, 2))]
    assert "without holes" in refusal(*flags, "--metrics", "spread")
    assert "--masks is only for hole filling" in refusal(*flags, "--masks", "wide")
    assert "--panel-aspect" in refusal(*model, "--data", write("pairs/x.png", strip(0, 1)))


def test_a_workdir_says_how_its_data_is_stored(evaluate, write, monkeypatch, tmp_path):
    file = tiny_translator.model_file()
    config = one_to_many.defaults()
    config.data.update(height=32, width=32, panels="B,A", derive="B2=grey")
    run = config.to_dict() | {"model": file.architecture}, file.weights, 1
    monkeypatch.setattr("plural_jax.runtime.checkpoints.read_model", lambda _: run)
    results = evaluate("--model", tmp_path, "--data", write("d/x.png", strip((255, 0, 0), 0)))
    assert [results[row]["l1"] for row in ("source_0", "source_1")] == [85, 76]
