"""Figures and a preview, on the same examples, holes and noise every time."""

import jax
import numpy as np
from jaxtyping import UInt8
from ml_collections import ConfigDict

from plural_jax.data.pipeline import Examples, validation_batches
from plural_jax.data.sources import has_splits
from plural_jax.method import Batch, Method, State
from plural_jax.runtime.devices import on_first_replica
from plural_jax.training.averages import Averages

_PREVIEW_ROWS = 8
_GAP = 2


def is_held_out(data: ConfigDict) -> bool:
    """Says whether validation has images of its own: another source, or another split."""
    if data.validation and data.validation != data.train:
        return True
    return data.get("validation_split") not in (None, "", data.get("train_split")) and has_splits(
        data.train
    )


def source_for(data: ConfigDict, training: bool) -> tuple[str, str, str]:
    """Returns the value, field and split that `open_source` takes."""
    if training or not is_held_out(data):
        return data.train, "data.train", data.train_split
    return data.validation or data.train, "data.validation", data.validation_split or "validation"


class Validation:
    def __init__(self, method: Method, examples: Examples, config: ConfigDict) -> None:
        def validate(state: State, batch: Batch) -> tuple:
            return method.validate(state, batch, jax.random.key(0))

        self._validate = on_first_replica(validate)
        self.held_out = is_held_out(config.data)
        self.count = min(config.validation_examples, len(examples))
        batch_size = min(config.batch_size, self.count, _PREVIEW_ROWS)
        self._batches = list(validation_batches(examples, self.count, batch_size))

    def __call__(self, replicated: State) -> tuple[dict[str, float], UInt8[np.ndarray, "h w 3"]]:
        averages, rows = Averages(), []
        shown, seen = np.linspace(0, self.count - 1, _PREVIEW_ROWS).astype(int), 0
        for batch, size in self._batches:
            figures, panels = self._validate(replicated, batch)
            averages.add({name: values[:size] for name, values in figures.items()})
            rows += [panels[i] for i in range(size) if seen + i in shown]
            seen += size
        return averages.means(), _grid(np.stack(rows))


def _grid(panels: UInt8[np.ndarray, "rows columns h w 3"]) -> UInt8[np.ndarray, "H W 3"]:
    padded = np.pad(panels, [(0, 0), (0, 0), (0, _GAP), (0, _GAP), (0, 0)], constant_values=255)
    rows, columns, h, w, _ = padded.shape
    return padded.swapaxes(1, 2).reshape(rows * h, columns * w, 3)[:-_GAP, :-_GAP]
