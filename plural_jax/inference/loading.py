"""Turns a model file, a workdir or nothing at all into a model ready to use."""

import importlib
import pathlib
from typing import TYPE_CHECKING

from etils import epath

from plural_jax.errors import InputError
from plural_jax.inference.model_file import ModelFile, flatten, read_model_file
from plural_jax.runtime.compilation import enable_cache

if TYPE_CHECKING:
    from plural_jax.inference.completer import Completer
    from plural_jax.inference.translator import Translator

BUNDLED = pathlib.Path(__file__).parents[1] / "bundled" / "picnet.safetensors"
_MAX_SIDE = 8192


def read_model(source: epath.PathLike | None = None) -> ModelFile:
    """Reads a model file, a workdir's latest checkpoint or, given nothing, the bundled model."""
    if source is None:
        return read_model_file(BUNDLED)  # Checked by the tests, and not at every start.
    path = epath.Path(source)
    if not path.is_dir():
        return _checked(read_model_file(path), path)
    if any(path.glob("*_net_G.pth")):
        raise InputError(f"{path} holds PyTorch checkpoints: convert them with `plural-jax import`")
    from plural_jax.runtime import checkpoints  # Orbax is slow to import.

    config, weights, _ = checkpoints.read_model(path)
    size = config["data"]["height"], config["data"]["width"]
    return ModelFile(config["method"], dict(config["model"]), size, weights)


def load(model: epath.PathLike | None = None) -> "Completer | Translator":
    """Loads the bundled model, a model file or a workdir.

    A PICNet model has `complete`, and a one-to-many model has `translate`.
    """
    file = read_model(model)
    return _completer(file) if file.method == "picnet" else _translator(file)


def load_completer(model: epath.PathLike | None = None) -> "Completer":
    file = read_model(model)
    if file.method != "picnet":
        raise InputError(
            f"{model} is a one-to-many model, which fills no holes: use `plural-jax translate`"
        )
    return _completer(file)


def load_translator(model: epath.PathLike | None) -> "Translator":
    file = read_model(model)
    if file.method != "one_to_many":
        raise InputError(
            f"{model or 'the bundled model'} is a PICNet model, which fills holes: "
            "use `plural-jax complete`"
        )
    return _translator(file)


def _checked(file: ModelFile, path: epath.Path) -> ModelFile:
    """Returns `file` if its weights and size fit its architecture."""
    networks = importlib.import_module(f"plural_jax.{file.method}.networks")
    try:
        architecture = networks.Architecture(**file.architecture)
        expected = dict(flatten(networks.weight_shapes(architecture)))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path} has an architecture that this release cannot build ({error}): "
            "it is damaged, or needs a newer plural-jax"
        ) from None
    found = dict(flatten(file.weights))
    for name in sorted(expected.keys() | found.keys()):
        if name not in expected or name not in found or expected[name].shape != found[name].shape:
            raise InputError(f"{path} is damaged: the weight {name} does not fit its architecture")
    stride = getattr(architecture, "stride", 32)
    if not all(0 < side <= _MAX_SIDE and side % stride == 0 for side in file.size):
        raise InputError(f"{path} is damaged: its networks cannot run at the size {file.size}")
    return file


def _completer(file: ModelFile) -> "Completer":
    from plural_jax.inference.completer import Completer

    enable_cache()
    return Completer(file)


def _translator(file: ModelFile) -> "Translator":
    from plural_jax.inference.translator import Translator

    enable_cache()
    return Translator(file)
