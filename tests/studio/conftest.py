import dataclasses

import pytest

import plural_jax
from plural_jax.inference.model_file import ModelFile, write_model_file
from tests import tiny


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    architecture, weights = tiny.picnet_weights()
    path = tmp_path_factory.mktemp("studio") / "tiny.safetensors"
    write_model_file(path, ModelFile("picnet", dataclasses.asdict(architecture), (64, 64), weights))
    return path


@pytest.fixture(scope="session")
def completer(model_path):
    return plural_jax.load(model_path)
