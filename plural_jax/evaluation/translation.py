"""Evaluating a one-to-many model: each generator against its own target."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from etils import epath

from plural_jax.data import pairs
from plural_jax.data.cache import DecodedCache
from plural_jax.data.panels import Strips, open_panels
from plural_jax.data.transforms import Augmentation
from plural_jax.errors import InputError, require
from plural_jax.evaluation import inputs
from plural_jax.evaluation.cases import Attempt, Case
from plural_jax.evaluation.sample_files import SampleFolder
from plural_jax.evaluation.settings import Settings

if TYPE_CHECKING:
    from plural_jax.inference.translator import Translator

LAYOUT = {"panels": "", "parts": "", "derive": "", "panel_aspect": 1.0}


class Translation:
    """Pictures come from `translator` or, without one, from the folder of outputs."""

    def __init__(self, settings: Settings, translator: "Translator | None") -> None:
        self._settings = settings
        layout = _layout(settings)
        require(epath.Path(settings.data).is_dir(), "--data", settings.data, "a folder")
        stored = pairs.split_names(layout["panels"])
        if translator and not stored:
            stored = pairs.roles(translator.architecture.generators)
        parts = pairs.split_names(layout["parts"])
        with _naming_flags():
            panels = open_panels(settings.data, "--data", "", stored, parts, layout["panel_aspect"])
        first = panels.source if isinstance(panels, Strips) else panels.parts[0]
        paths = [epath.Path(str(first[index])) for index in range(len(first))]
        root = os.path.commonpath([path.parent for path in paths])
        self.names = list(inputs.name_files(root, paths))[: settings.limit]

        self._maker = translator or SampleFolder(str(settings.outputs), self.names, None)
        if isinstance(self._maker, SampleFolder):
            generators, *others = self._maker.counts
            if others:
                raise InputError(f"{settings.outputs} must have as many outputs for every image")
        else:
            generators = self._maker.architecture.generators
        self._size = settings.size or self._maker.size
        with _naming_flags():
            recipes = pairs.plan(generators, stored, layout["derive"])
            view = Augmentation(self._size[0], self._size[1], stretch=True)
            # All of them, as a "similar" target must not depend on --limit.
            self._pairs = pairs.Pairs(panels, range(len(panels)), recipes, view, DecodedCache(0))
        self.facts: dict[str, Any] = {"size": self._size, **layout, "panels": ",".join(stored)}
        self.facts["samples"] = generators
        self.notes: list[str] = []

    def case(self, index: int) -> Case:
        name = self.names[index]
        with _naming_flags():
            example = self._pairs.load(index, np.random.default_rng(0))
        source, targets = example["source"], example["targets"]
        if isinstance(self._maker, SampleFolder):
            outputs, _ = self._maker.read(name, self._size)
        else:
            outputs = self._maker.translate(source, inputs.sample_seed(self._settings.seed, name))
        rows = {f"generator_{m}": Attempt(outputs[m], target) for m, target in enumerate(targets)}
        baselines = {f"source_{m}": Attempt(source, target) for m, target in enumerate(targets)}
        return Case(name, source, outputs, rows, baselines)


def _layout(settings: Settings) -> dict[str, Any]:
    """Returns how the data is stored: as the flags say, or else as it was in training."""
    trained = LAYOUT
    if settings.model and epath.Path(settings.model).is_dir():
        from plural_jax.runtime import checkpoints  # Orbax is slow to import.

        trained = checkpoints.read_model(settings.model)[0]["data"]
    given = {field: getattr(settings, field) for field in LAYOUT}
    return {field: trained[field] if value is None else value for field, value in given.items()}


@contextlib.contextmanager
def _naming_flags() -> Iterator[None]:
    """The readers' messages name config fields, which are flags here."""
    try:
        yield
    except InputError as error:
        fields = rf"(?<![\w/])data\.({'|'.join(LAYOUT)})\b"
        message = re.sub(fields, lambda match: "--" + match[1].replace("_", "-"), str(error))
        raise InputError(message) from None
