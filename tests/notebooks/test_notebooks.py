"""Executes each notebook in a real kernel, with its settings made small."""

import dataclasses
import json
import pathlib

import nbclient
import nbformat
import numpy as np
import pytest
from PIL import Image
from skimage import data

from plural_jax.config.loading import load_config
from plural_jax.inference.model_file import ModelFile, write_model_file
from tests import tiny

NOTEBOOKS = pathlib.Path(__file__).parents[2] / "notebooks"
BRIEF = {"num_steps": 2, "batch_size": 1, "validation_examples": 1}


def cell_tagged(notebook, tag):
    (cell,) = [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]
    return cell


def read(name):
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def execute(name, folder, **settings):
    """Runs a notebook in `folder`, and returns how many pictures it showed."""
    notebook = read(name)
    cell = cell_tagged(notebook, "parameters")
    for key, value in settings.items():
        assert f"{key} = " in cell.source
        cell.source += f"\n{key} = {value!r}"
    nbclient.execute(notebook, cwd=str(folder), timeout=900)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


def trained_config(workdir):
    return json.loads((workdir / "config.json").read_text())


@pytest.fixture
def model_path(tmp_path):
    architecture, weights = tiny.picnet_weights()
    model = ModelFile("picnet", dataclasses.asdict(architecture), (64, 64), weights)
    write_model_file(tmp_path / "tiny.safetensors", model)
    return str(tmp_path / "tiny.safetensors")


def test_every_notebook_installs_alike_and_stores_no_output():
    notebooks = [read(path.stem) for path in NOTEBOOKS.glob("*.ipynb")]
    assert len(notebooks) == 3
    assert len({cell_tagged(notebook, "install").source for notebook in notebooks}) == 1
    assert not any(cell.get("outputs") for notebook in notebooks for cell in notebook.cells)


def test_complete_a_photo(tmp_path, model_path):
    assert execute("complete_a_photo", tmp_path, MODEL=model_path, SAMPLES=2) == 2
    changed = (
        np.array(Image.open(tmp_path / "completions/completion_00.png")) != data.coffee()
    ).any(2)
    assert changed[270:380, 470:580].sum() == changed.sum() > 0.9 * 110 * 110


def test_train_picnet(tmp_path):
    small = BRIEF | {"data.height": 64, "data.width": 64}
    small |= {
        f"model.{name}": getattr(tiny.ARCHITECTURE, name)
        for name in ("width", "max_width", "latent", "prior_blocks")
    }
    # Both runs take one config, so that the step compiles once.
    settings = {"CHANGES": small, "FINE_TUNE_CHANGES": BRIEF, "BASE": "workdirs/small"}
    assert execute("train_picnet", tmp_path, FINE_TUNE_CONFIG="quickstart", **settings) == 3
    first, second = (trained_config(tmp_path / "workdirs" / run) for run in ("small", "fine_tuned"))
    assert second == first | {"init_from": "workdirs/small"}


def test_the_default_fine_tuning_names_real_fields():
    settings = {}
    exec(cell_tagged(read("train_picnet"), "parameters").source, settings)
    config = load_config(settings["FINE_TUNE_CONFIG"])
    config.update_from_flattened_dict(settings["FINE_TUNE_CHANGES"])
    assert (config.method, config.batch_size) == ("picnet", 8)


def test_one_to_many(tmp_path):
    small = {"model.width": 4, "model.depth": 3, "model.dropout_layers": "1"}
    small |= {"model.discriminator_width": 2, "data.height": 32, "data.width": 32}
    assert execute("one_to_many", tmp_path, CHANGES=BRIEF | small) == 6
    for scheme in ("hybrid_fake", "cascading", "multiclass"):
        assert trained_config(tmp_path / "workdirs" / scheme)["scheme"] == scheme
