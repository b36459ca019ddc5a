"""Shows and records a run's progress. Only the leading host has a `Monitor`."""

import logging
import sys
import time
from collections.abc import Mapping

from etils import epath
from ml_collections import ConfigDict
from tqdm import tqdm

from plural_jax.method import State
from plural_jax.runtime.writers import Writers
from plural_jax.training.validation import Validation

_log = logging.getLogger(__name__)


class Monitor:
    def __init__(
        self, config: ConfigDict, workdir: epath.Path, step: int, validation: Validation
    ) -> None:
        self.writers = Writers(workdir, step)
        self._config, self._validation = config, validation
        self._bar: tqdm | None = None
        self._timed_from = step, time.perf_counter()

    def stepped(self, step: int) -> None:
        if self._bar is not None:
            self._bar.update()
            return
        # Started after the first step, so that compiling does not count towards the time left.
        self._timed_from = step, time.perf_counter()
        self._bar = tqdm(
            initial=step,
            total=self._config.num_steps,
            unit="step",
            smoothing=0.05,
            dynamic_ncols=True,
            # A log file gets the rate and the time left in its rows instead.
            disable=not (sys.stderr.isatty() or "ipykernel" in sys.modules),
        )

    def log(self, step: int, losses: Mapping[str, float]) -> None:
        (first, then), now = self._timed_from, time.perf_counter()
        self._timed_from = step, now
        rate = (step - first) * self._config.batch_size / (now - then)
        self.writers.losses(step, losses, rate)
        pace = ""
        if rate:
            left = (self._config.num_steps - step) * self._config.batch_size / rate
            pace = f"  [{rate:.1f} images/s, {tqdm.format_interval(left)} left]"
        _log.info("step %d/%d: %s%s", step, self._config.num_steps, _brief(losses), pace)

    def validate(self, step: int, replicated: State) -> None:
        figures, preview = self._validation(replicated)
        count, held_out = self._validation.count, self._validation.held_out
        self.writers.validation(step, figures, preview, count, held_out)
        kind = "validation" if held_out else "training"
        _log.info("step %d, on %d %s images: %s", step, count, kind, _brief(figures))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self.writers.close()


def _brief(figures: Mapping[str, float]) -> str:
    return "  ".join(f"{name} {value:.4g}" for name, value in figures.items())
