"""Orbax checkpoints of NumPy trees, which open on any number of devices and hosts.

`checkpoints/STEP/` has three items: `state`, to resume from; `weights`, as in a model file; and
`run`, JSON with the format version, the config and the loop's own counters.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath
from orbax.checkpoint.checkpoint_managers import LatestN

from plural_jax.errors import InputError
from plural_jax.method import Params, State
from plural_jax.runtime.workdir import absolute

FORMAT_VERSION = 1
FOLDER = "checkpoints"


def named_leaves(tree: Any) -> dict[str, Any]:
    """Returns a tree's leaves under dotted names, which outlast the classes of its nodes."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def shape_difference(found: Any, wanted: Any) -> str | None:
    """Describes the first array that two trees do not share, if there is one."""
    has, needs = ({k: x.shape for k, x in named_leaves(t).items()} for t in (found, wanted))
    for name in sorted(has | needs):
        if has.get(name) != needs.get(name):
            return (
                f"{name} is {has.get(name, 'absent')} there, and {needs.get(name, 'absent')} here"
            )
    return None


class Checkpoints:
    """A run's checkpoints. With several hosts, every one makes every call."""

    def __init__(self, workdir: epath.Path, keep: int) -> None:
        self._folder = workdir / FOLDER
        options = ocp.CheckpointManagerOptions(
            preservation_policy=LatestN(keep), cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(self._folder, options=options)

    def latest_step(self) -> int | None:
        return self._manager.latest_step()

    def read_run(self, step: int) -> dict[str, Any]:
        return _read_run(self._folder / str(step))

    def read_state(self, step: int, like: State) -> State:
        """Returns the state, in the tree and shapes of `like`."""
        path = self._folder / str(step)
        saved = _read_arrays(path, "state")
        if difference := shape_difference(saved, like):
            raise InputError(f"{path} has another architecture: {difference}")
        return jax.tree.unflatten(jax.tree.structure(like), [saved[k] for k in named_leaves(like)])

    def save(self, step: int, state: State, weights: Params, run: Mapping[str, Any]) -> None:
        """Starts a save, which goes on in the background and appears whole or not at all."""
        items = ocp.args.Composite(
            state=ocp.args.StandardSave(named_leaves(state)),
            weights=ocp.args.StandardSave(weights),
            run=ocp.args.JsonSave({"format_version": FORMAT_VERSION, **run}),
        )
        self._manager.save(step, args=items, force=True)

    def close(self) -> None:
        """Waits for the last save."""
        self._manager.close()


def read_model(workdir: epath.PathLike) -> tuple[dict[str, Any], Params, int]:
    """Returns the config, weights and step of a workdir's latest checkpoint, or of a step's folder.

    It writes nothing, so the run may be live.
    """
    path = absolute(workdir)
    if not (path / "run").is_dir():
        folder = path if path.name == FOLDER else path / FOLDER
        steps = ocp.utils.checkpoint_steps(folder) if folder.is_dir() else []
        if not steps:
            raise InputError(f"{workdir} holds no checkpoint")
        path = folder / str(max(steps))
    run = _read_run(path)
    return run["config"], _read_arrays(path, "weights"), run["step"]


def _read_run(checkpoint: epath.Path) -> dict[str, Any]:
    with _naming_damage(checkpoint):
        run = ocp.JsonCheckpointHandler().restore(checkpoint / "run")
        version = run["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{checkpoint} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade plural-jax"
        )
    return run


def _read_arrays(checkpoint: epath.Path, item: str) -> Any:
    with _naming_damage(checkpoint):
        return jax.tree.map(np.asarray, ocp.PyTreeCheckpointHandler().restore(checkpoint / item))


@contextlib.contextmanager
def _naming_damage(checkpoint: epath.Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Orbax wraps a failed read in a bare Exception.
        raise InputError(
            f"cannot read the checkpoint {checkpoint} ({str(error)[:160]}). If it is damaged, "
            "move it away to use the one before"
        ) from error
