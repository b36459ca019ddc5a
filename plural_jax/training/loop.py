"""Trains any method: `train_and_evaluate(config, workdir)`."""

import collections
import contextlib
import dataclasses
import importlib
import json
import logging
import signal
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from clu import parameter_overview
from etils import epath
from ml_collections import ConfigDict

from plural_jax.config import common
from plural_jax.data import pipeline
from plural_jax.errors import InputError
from plural_jax.method import Method, State
from plural_jax.runtime import compilation, devices, hosts
from plural_jax.runtime.checkpoints import Checkpoints, named_leaves
from plural_jax.runtime.signals import stop_requests
from plural_jax.runtime.workdir import absolute, hold, write_whole
from plural_jax.training import start
from plural_jax.training.averages import Averages
from plural_jax.training.console import messages
from plural_jax.training.monitor import Monitor
from plural_jax.training.validation import Validation, is_held_out

# Steps queued on the devices. Losses are read this much later, so the devices never wait for that.
_STEPS_AHEAD = 2

_log = logging.getLogger(__name__)


class DivergedError(InputError):
    """The losses or the weights are no longer finite."""


@dataclasses.dataclass(frozen=True)
class Outcome:
    step: int
    preview: epath.Path | None  # the latest picture
    signal: int | None = None  # what ended the run early


def train_and_evaluate(config: ConfigDict, workdir: epath.PathLike) -> Outcome:
    """Trains up to `config.num_steps`, from the workdir's last checkpoint if it has one."""
    common.check(config)
    job = importlib.import_module(f"plural_jax.training.{config.method}_job")
    with messages(), hosts.failing_together():
        method = job.build_method(config)
        devices.local_devices_for(config.batch_size)
        examples = job.build_examples(config, training=True)
        validation = job.build_examples(config, training=False) if hosts.is_leader() else examples
    return train(method, examples, validation, config, workdir)


def train(
    method: Method,
    examples: pipeline.Examples,
    validation_examples: pipeline.Examples,
    config: ConfigDict,
    workdir: epath.PathLike,
) -> Outcome:
    """The same, for a method and examples of your own."""
    compilation.enable_cache()
    workdir = absolute(workdir)
    with messages(), contextlib.ExitStack() as stack:
        with hosts.failing_together():
            _check_examples(examples, "data.train")
            if hosts.is_leader():
                if is_held_out(config.data):
                    _check_examples(validation_examples, "data.validation")
                stack.enter_context(hold(workdir))
        checkpoints = Checkpoints(workdir, config.keep_checkpoints)
        stack.callback(checkpoints.close)
        position = start.read_position(checkpoints, config)
        if position.step >= config.num_steps:
            _log.info(
                "%s is already at step %d. To go on, raise --config.num_steps; to start again, "
                "choose another --workdir",
                workdir,
                position.step,
            )
            return _end(workdir, position.step, None)

        run = _Run(method, config, checkpoints, position)
        batches = pipeline.training_batches(
            examples,
            config.batch_size,
            config.seed,
            start=position.examples_seen,
            process=jax.process_index(),
            processes=jax.process_count(),
            workers=config.data.workers,
        )
        stack.callback(batches.close)
        if hosts.is_leader():
            _describe(method, run.state, len(examples), config, workdir)
            validation = Validation(method, validation_examples, config)
            run.monitor = Monitor(config, workdir, position.step, validation)
            stack.callback(run.monitor.close)
        signals = stack.enter_context(stop_requests())
        run.train(batches, signals)
        stack.close()
        stopped_by = signals[0] if signals else signal.SIGTERM  # It may have been another host's.
        return _end(workdir, run.step, stopped_by if run.step < config.num_steps else None)


class _Run:
    """The state on the devices, and the steps that move it on."""

    def __init__(
        self, method: Method, config: ConfigDict, checkpoints: Checkpoints, position: start.Position
    ) -> None:
        self._config, self._checkpoints = config, checkpoints
        self.step, self._examples_seen = position.step, position.examples_seen
        self._losses = Averages(position.unlogged)
        self.monitor: Monitor | None = None
        local = devices.local_devices_for(config.batch_size)
        self.state = devices.replicate(
            start.first_state(method, config, checkpoints, self.step), local
        )
        self._take_step = devices.ParallelStep(method, local)
        self._weights = devices.on_first_replica(method.weights)
        self._queued: collections.deque[tuple[int, Any]] = collections.deque()
        self._stopping = False

    def train(self, batches: Iterator[pipeline.Example], signals: list[int]) -> None:
        config = self._config
        while self.step < config.num_steps and not self._stopping:
            self.state, results = self._take_step(
                self.state, next(batches), config.seed, self.step, bool(signals)
            )
            self.step += 1
            self._examples_seen += config.batch_size
            self._queued.append((self.step, results))
            validates = self._is_due(self.step, config.validate_every)
            saves = self._is_due(self.step, config.checkpoint_every)
            # One host need not wait for the vote, nor for steps that it has not queued.
            self._stopping = bool(signals) and jax.process_count() == 1
            self._read_results(_STEPS_AHEAD)
            if validates or saves or self._stopping:
                self._read_results(0)
            if validates and self.monitor:
                self.monitor.validate(self.step, self.state)
            if saves or self._stopping:
                self._save()

    def _is_due(self, step: int, every: int) -> bool:
        return step % every == 0 or step == self._config.num_steps

    def _read_results(self, leave: int) -> None:
        while len(self._queued) > leave:
            step, results = self._queued.popleft()
            losses, stop = devices.to_host(results)
            self._stopping |= bool(stop)
            self._require_finite(losses, step)
            self._losses.add(losses)
            if self.monitor:
                self.monitor.stepped(step)
            if self._is_due(step, self._config.log_every):
                if self.monitor:
                    self.monitor.log(step, self._losses.means())
                self._losses = Averages()

    def _save(self) -> None:
        state = devices.to_host(self.state)
        self._require_finite(state, self.step)
        if self.monitor:
            self.monitor.writers.flush()  # Rows up to a checkpoint are never written again.
        position = start.Position(self.step, self._examples_seen, self._losses.saved())
        run = dataclasses.asdict(position) | {"config": self._config.to_dict()}
        self._checkpoints.save(self.step, state, self._weights(self.state), run)

    def _require_finite(self, tree: Any, step: int) -> None:
        bad = [name for name, x in named_leaves(tree).items() if not np.isfinite(x).all()]
        if bad:
            good = self._checkpoints.latest_step()
            left = f"The checkpoint of step {good} is intact" if good else "Nothing was saved"
            raise DivergedError(
                f"non-finite {', '.join(bad[:8])} at step {step}. {left}. "
                "Try a lower --config.optimiser.learning_rate, or another --config.seed"
            )


def _check_examples(examples: pipeline.Examples, field: str) -> None:
    pipeline.check_readable(
        len(examples), lambda i: examples.load(i, np.random.default_rng(i)), field
    )


def _describe(
    method: Method, replicated: State, examples: int, config: ConfigDict, workdir: epath.Path
) -> None:
    """Writes the config and the table of parameters, and says what is about to happen."""
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[1:], x.dtype), replicated)
    weights = jax.eval_shape(method.weights, shapes)
    table = parameter_overview.get_parameter_overview(weights, include_stats=False)
    write_whole(workdir / "parameters.txt", f"{table}\n".encode())
    write_whole(workdir / "config.json", f"{json.dumps(config.to_dict(), indent=2)}\n".encode())
    count = min(jax.device_count(), config.batch_size)
    _log.info(
        "Training %s (%s parameters) on %s images from %s, on %d %s device%s, in %s",
        config.method,
        f"{parameter_overview.count_parameters(weights):,.0f}",
        f"{examples:,}",
        config.data.train,
        count,
        jax.default_backend().upper(),
        "s" * (count > 1),
        workdir,
    )
    if not is_held_out(config.data):
        _log.info("With no separate data.validation, figures and previews are of training images")
    _log.info("Compiling the train step; later runs load it from a cache")


def _end(workdir: epath.Path, step: int, stopped_by: int | None) -> Outcome:
    if stopped_by:
        _log.info("Stopped and saved at step %d. The same command resumes", step)
    pictures = sorted((workdir / "previews").glob("[0-9]*.png"))
    reached = [path for path in pictures if path.name[:7] <= f"{step:07d}"]
    if reached:
        _log.info("Latest preview: %s", reached[-1])
    return Outcome(step, reached[-1] if reached else None, stopped_by)
