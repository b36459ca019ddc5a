"""Running means of named figures, kept on the host."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from clu.metrics import Average


class Averages:
    def __init__(self, saved: Mapping[str, Sequence[Any]] | None = None) -> None:
        self._metrics = {name: _average(*pair) for name, pair in (saved or {}).items()}

    def add(self, figures: Mapping[str, np.ndarray]) -> None:
        for name, values in figures.items():
            new = _average(np.sum(values, dtype=np.float64), np.size(values))
            self._metrics[name] = self._metrics[name].merge(new) if name in self._metrics else new

    def means(self) -> dict[str, float]:
        return {name: float(self._metrics[name].compute()) for name in sorted(self._metrics)}

    def saved(self) -> dict[str, tuple[float, int]]:
        return {name: (float(m.total), int(m.count)) for name, m in self._metrics.items()}


def _average(total: Any, count: Any) -> Average:
    # On NumPy's numbers clu compiles nothing, and JSON holds a float64 exactly.
    total, count = np.float64(total), np.int64(count)
    return Average(total, count)
