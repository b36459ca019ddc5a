"""Reads a config file, and applies `--config.field=value` flags to it."""

import difflib
import pathlib
import runpy
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from plural_jax.config.common import flatten
from plural_jax.errors import InputError

_PACKAGE = pathlib.Path(__file__).parents[1]
# A wheel has the configs inside the package, and a checkout has them beside it.
_STOCK = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


def load_config(spec: str | pathlib.Path) -> ConfigDict:
    """Returns `get_config()` of a Python file; `file.py:text` passes it the text.

    `configs/NAME.py` and `NAME` find a stock config from any folder.
    """
    name, colon, argument = str(spec).partition(".py:")
    path = pathlib.Path(name + ".py" if colon else name).expanduser()
    if not path.is_file():
        stock = _STOCK / f"{path.stem}.py"
        if str(path.parent) not in (".", "configs") or not stock.is_file():
            names = ", ".join(sorted(file.stem for file in _STOCK.glob("[!_]*.py")))
            raise InputError(f"--config: there is no file {path}. The stock configs are {names}")
        path = stock
    get_config = runpy.run_path(str(path)).get("get_config") if path.suffix == ".py" else None
    if get_config is None:
        raise InputError(f"--config: {path} must be a Python file that defines get_config()")
    return (get_config(argument) if colon else get_config()).lock()


def override(config: ConfigDict, texts: Mapping[str, str]) -> None:
    """Sets each dotted field from its text, read as the type that the field has."""
    fields = flatten(config)
    for name, text in texts.items():
        if name not in fields:
            near = [field for field in fields if name in field.split(".")]
            near = near or difflib.get_close_matches(name, fields)
            hint = f"Did you mean {' or '.join(near)}?" if near else "--help lists them."
            raise InputError(f"the config has no field {name}. {hint}")
        try:
            value = _parse(text, fields[name])
        except (KeyError, ValueError):
            expected = _EXPECTED.get(type(fields[name]), f"written like {fields[name]!r}")
            raise InputError(f"{name} must be {expected}, not {text!r}") from None
        config.update_from_flattened_dict({name: value})


def _parse(text: str, like: Any) -> Any:
    if isinstance(like, bool):
        return _TRUTH[text.lower()]
    if isinstance(like, int):
        if not float(text).is_integer():
            raise ValueError(text)
        return int(float(text))
    if isinstance(like, tuple | list):
        parts = filter(None, (part.strip(" '\"") for part in text.strip("()[]").split(",")))
        return type(like)(_parse(part, like[0]) if like else part for part in parts)
    return float(text) if isinstance(like, float) else text
