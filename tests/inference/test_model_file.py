import dataclasses

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import plural_jax
from plural_jax import InputError
from plural_jax.inference import loading
from plural_jax.inference.model_file import flatten, read_model_file, write_model_file
from tests import tiny_completer, tiny_translator

MODEL = tiny_completer.model_file()


@pytest.fixture
def path(tmp_path):
    write_model_file(tmp_path / "model.safetensors", MODEL)
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_file_gives_back_what_was_written(path, dtype):
    write_model_file(path, MODEL, dtype)
    read = read_model_file(path)
    assert (read.method, read.architecture, read.size) == ("picnet", MODEL.architecture, (64, 64))
    expected = {name: w.astype(dtype).astype("float32") for name, w in flatten(MODEL.weights)}
    np.testing.assert_equal(dict(flatten(read.weights)), expected)
    assert {str(w.dtype) for w in safetensors.numpy.load_file(path).values()} == {dtype}


def test_a_weight_too_large_for_float16_is_refused_and_the_old_file_kept(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="big is not finite in float16"):
        write_model_file(path, dataclasses.replace(MODEL, weights={"big": [1e6]}), "float16")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-10], "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: b"", "not a plural-jax model"),
        (lambda data: b"PK\3\4" + data, "not a plural-jax model"),
        (lambda data: safetensors.numpy.save({"w": np.zeros(2)}), "another program's"),
    ],
)
def test_a_truncated_or_foreign_file_is_explained(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        plural_jax.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": "2"}, "version 2, newer .* upgrade"),
        ({"method": "diffusion"}, "diffusion"),
        ({"architecture": '{"wings": 2}'}, "cannot build.*wings"),
        ({"architecture": '{"width": 8}'}, "does not fit"),
        ({"size": "[50, 64]"}, "cannot run at the size"),
        ({"size": "null"}, "damaged"),
    ],
)
def test_metadata_that_does_not_fit_is_explained(path, changes, message):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata() | changes
    path.write_bytes(safetensors.numpy.save(dict(flatten(MODEL.weights)), metadata))
    with pytest.raises(InputError, match=message):
        plural_jax.load(path)


def test_the_wrong_kind_of_model_names_the_right_command(path):
    with pytest.raises(InputError, match="plural-jax complete"):
        loading.load_translator(path)
    write_model_file(path, tiny_translator.model_file())
    assert plural_jax.load(path).size == tiny_translator.SIZE
    with pytest.raises(InputError, match="plural-jax translate"):
        loading.load_completer(path)


def test_the_bundled_model_fits_its_architecture_and_its_limit():
    assert loading.read_model(loading.BUNDLED).size == (256, 256)
    assert loading.BUNDLED.stat().st_size < 16 * 2**20
