"""Turns a model file, a workdir or nothing at all into a model ready to use."""

import pathlib
from typing import TYPE_CHECKING

from etils import epath

from plural_jax.errors import InputError
from plural_jax.inference.model_file import ModelFile, read_model_file

if TYPE_CHECKING:
    from plural_jax.inference.completer import Completer
    from plural_jax.inference.translator import Translator

BUNDLED = pathlib.Path(__file__).parents[1] / "bundled" / "picnet.safetensors"


def read_model(source: epath.PathLike | None = None) -> ModelFile:
    """Reads a model file, a workdir's latest checkpoint or, given nothing, the bundled model."""
    path = epath.Path(BUNDLED if source is None else source)
    if not path.is_dir():
        return read_model_file(path)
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


def _completer(file: ModelFile) -> "Completer":
    from plural_jax.inference.completer import Completer

    return Completer(file)


def _translator(file: ModelFile) -> "Translator":
    from plural_jax.inference.translator import Translator

    return Translator(file)
