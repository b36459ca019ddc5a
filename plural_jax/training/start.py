"""Where a run starts: at its last checkpoint, at another model's weights, or afresh."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import jax
from ml_collections import ConfigDict

from plural_jax.config.common import flatten
from plural_jax.errors import InputError
from plural_jax.inference.loading import read_model
from plural_jax.method import Method, Params, State
from plural_jax.runtime.checkpoints import Checkpoints, shape_difference

BUNDLED = "bundled"
# The prefixes of the fields that a run cannot change once it has begun.
_FIXED = ("method", "model.", "scheme", "optimiser.muon")

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class Position:
    """What a checkpoint holds beside the arrays and the config."""

    step: int = 0
    examples_seen: int = 0
    unlogged: dict[str, Any] = dataclasses.field(default_factory=dict)  # losses since the last row


def read_position(checkpoints: Checkpoints, config: ConfigDict) -> Position:
    """Returns where the run got to, unless `config` describes another model."""
    step = checkpoints.latest_step()
    if step is None:
        return Position()
    run = checkpoints.read_run(step)
    changes = _changes(run["config"], config)
    if "method" in changes:
        changes = {"method": changes["method"]}
    if fixed := {k: v for k, v in changes.items() if k.startswith(_FIXED)}:
        raise InputError(
            f"the run in this workdir has another architecture: {_describe(fixed)}. "
            "Restore that, or choose another --workdir"
        )
    if changes:
        _log.info("Changed since the checkpoint: %s", _describe(changes))
    return Position(step, run["examples_seen"], run["unlogged"])


def first_state(method: Method, config: ConfigDict, checkpoints: Checkpoints, step: int) -> State:
    """Returns the state after `step` steps, on the host."""
    if step:
        _log.info("Resuming from step %d", step)
        return checkpoints.read_state(step, _state_shapes(method))

    def init(seed: jax.Array, weights: Params | None) -> State:
        state = method.init(jax.random.key(seed))
        return state if weights is None else method.with_weights(state, weights)

    weights = _initial_weights(method, config) if config.init_from else None
    # It runs once, so optimising it would take far longer than it saves.
    unoptimised = jax.jit(init, compiler_options={"xla_backend_optimization_level": 0})
    return jax.device_get(unoptimised(config.seed, weights))


def _state_shapes(method: Method) -> State:
    return jax.eval_shape(lambda: method.init(jax.random.key(0)))


def _initial_weights(method: Method, config: ConfigDict) -> Params:
    source = config.init_from
    try:
        model = read_model(None if source == BUNDLED else source)
    except (InputError, OSError) as error:
        raise InputError(f"init_from: {error}") from None
    if model.method != config.method:
        raise InputError(f"init_from: {source} is a {model.method} model, not {config.method}")
    changes = _changes({"model": model.architecture}, config)
    wanted = jax.eval_shape(method.weights, _state_shapes(method))
    if difference := shape_difference(model.weights, wanted):
        flags = " ".join(f"--config.{name}={old}" for name, (old, _) in changes.items())
        advice = f"To match it, pass {flags}" if flags else difference
        raise InputError(f"init_from: {source} has another architecture. {advice}")
    _log.info("Starting from %s%s", source, f": {_describe(changes)}" if changes else "")
    return model.weights


def _changes(saved: Mapping[str, Any], config: ConfigDict) -> dict[str, tuple[Any, Any]]:
    """Returns each changed field's old and new value. A field may be newer than `saved`."""
    before, now = flatten(saved), flatten(config)
    pairs = {name: (before[name], now[name]) for name in before if name in now}
    # JSON has turned the tuples to lists.
    return {
        name: (old, new)
        for name, (old, new) in pairs.items()
        if (tuple(old) != tuple(new) if isinstance(old, list) else old != new)
    }


def _describe(changes: Mapping[str, tuple[Any, Any]]) -> str:
    return "; ".join(f"{name} was {old!r} and is {new!r}" for name, (old, new) in changes.items())
