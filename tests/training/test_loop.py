import dataclasses
import json
import shutil
import signal
import struct

import jax
import numpy as np
import pytest
from PIL import Image
from tensorboardX.proto.event_pb2 import Event

from plural_jax.inference.model_file import ModelFile, write_model_file
from plural_jax.main import main
from plural_jax.runtime import checkpoints
from plural_jax.runtime.devices import ParallelStep
from plural_jax.training import picnet_job, start
from tests import tiny
from tests.training import toy
from tests.training.runs import rows, saved_steps


def events(workdir):
    for file in sorted(workdir.glob("tensorboard/*")):
        data = file.read_bytes()
        while data:
            (length,) = struct.unpack("<Q", data[:8])
            yield Event.FromString(data[12 : 12 + length])
            data = data[16 + length :]


def after_step(monkeypatch, step, action):
    """Calls `action(state)` once, just after `step` is queued; it may return another state."""
    take_step, pending = ParallelStep.__call__, [action]

    def call(self, state, batch, seed, done, stop):
        state, results = take_step(self, state, batch, seed, done, stop)
        return (pending.pop()(state) if done + 1 == step and pending else None) or state, results

    monkeypatch.setattr(ParallelStep, "__call__", call)


def test_a_run_learns_and_leaves_its_records(train, tmp_path, capsys):
    assert train(num_steps=13, keep_checkpoints=2) == 0
    run = tmp_path / "run"
    losses = rows(run)
    assert [row["step"] for row in losses] == [2, 4, 6, 8, 10, 12, 13]
    assert losses[-1]["error"] < losses[0]["error"] / 2
    assert saved_steps(run) == [10, 13]
    assert json.loads((run / "config.json").read_text())["num_steps"] == 13
    assert "net/down" in (run / "parameters.txt").read_text()

    figures = rows(run, "validation.jsonl")
    assert [(row["step"], row["on"]) for row in figures] == [
        (step, "training_images") for step in (6, 12, 13)
    ]
    preview = run / "previews" / "0000013_training_images.png"
    assert capsys.readouterr().out.splitlines()[-1].endswith(str(preview))
    assert Image.open(preview).size == (2 * 66 - 2, 5 * 66 - 2)

    values = {(e.step, v.tag): v for e in events(run) for v in e.summary.value}
    assert values[4, "loss/error"].simple_value == pytest.approx(losses[1]["error"])
    assert values[6, "training_images/preview"].image.height == 5 * 66 - 2


def test_a_row_is_the_mean_of_its_steps(train, tmp_path):
    train(tmp_path / "each", num_steps=4, log_every=1)
    train(tmp_path / "all", num_steps=4, log_every=4)
    each = [row["error"] for row in rows(tmp_path / "each")]
    assert rows(tmp_path / "all")[0]["error"] == pytest.approx(np.mean(each))


def test_validation_counts_each_held_out_image_once(train, tmp_path):
    (tmp_path / "held").mkdir()
    greys = [10, 20, 30, 40, 250]
    for grey in greys:
        Image.new("L", (80, 70), grey).save(tmp_path / "held" / f"{grey}.png")
    assert train(num_steps=1, data__validation=tmp_path / "held") == 0
    (row,) = rows(tmp_path / "run", "validation.jsonl")
    assert (row["on"], row["examples"]) == ("validation", 5)
    assert row["brightness"] == pytest.approx(np.mean(greys))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_the_same_command_resumes(train, tmp_path, monkeypatch, number):
    handler = signal.getsignal(number)
    train(tmp_path / "unbroken")
    after_step(monkeypatch, 7, lambda state: signal.raise_signal(number))
    assert train() == 128 + number
    assert saved_steps(tmp_path / "run") == [5, 7]
    assert signal.getsignal(number) == handler
    assert train() == 0
    for name in ("metrics.jsonl", "validation.jsonl"):
        assert rows(tmp_path / "run", name) == rows(tmp_path / "unbroken", name)


def test_raising_num_steps_continues_a_finished_run(train, tmp_path, capsys):
    train(tmp_path / "unbroken")
    train(num_steps=6)
    assert train(num_steps=6) == 0
    assert "already at step 6" in capsys.readouterr().out
    train()
    assert rows(tmp_path / "run") == rows(tmp_path / "unbroken")


def test_what_a_kill_leaves_half_written_is_redone(train, tmp_path):
    run = tmp_path / "run"
    train()
    unbroken = rows(run)
    (run / "checkpoints/12").rename(run / "checkpoints/12.orbax-checkpoint-tmp")
    shutil.rmtree(run / "checkpoints/5/state")
    (run / "checkpoints/5/_CHECKPOINT_METADATA").unlink()
    (run / "metrics.jsonl").write_text((run / "metrics.jsonl").read_text()[:-9])
    assert checkpoints.read_model(run)[2] == 10
    assert train() == 0
    assert rows(run) == unbroken


def test_a_changed_architecture_is_refused(train, tmp_path, capsys):
    train(num_steps=2)
    before = (tmp_path / "run/config.json").read_text()
    assert train(model__width=8) == 1
    assert "model.width was 4 and is 8" in capsys.readouterr().err
    assert (tmp_path / "run/config.json").read_text() == before


@pytest.mark.parametrize(("step", "named"), [(6, "error at step 7"), (10, "adam")])
def test_divergence_leaves_the_last_good_checkpoint(
    train, tmp_path, monkeypatch, capsys, step, named
):
    def spoil(state):
        return jax.tree.map(lambda x: x * np.nan if x.dtype == "float32" else x, state)

    after_step(monkeypatch, step, spoil)
    assert train(validate_every=100) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert named in message and "checkpoint of step 5 is intact" in message
    assert saved_steps(tmp_path / "run") == [5]
    assert all(np.isfinite(row["error"]) for row in rows(tmp_path / "run"))


def test_init_from_a_workdir_of_another_size(train, tmp_path, capsys):
    first = tmp_path / "first"
    train(first)
    assert train(init_from=first, model__width=8) == 1
    assert "pass --config.model.width=4" in capsys.readouterr().err

    assert train(init_from=first, num_steps=1, optimiser__learning_rate=1e-9, data__width=96) == 0
    _, found, step = checkpoints.read_model(tmp_path / "run")
    assert step == 1
    wanted = checkpoints.read_model(first / "checkpoints/12")[1]
    np.testing.assert_allclose(found["net"]["up"], wanted["net"]["up"], atol=1e-6)


def test_picnet_starts_from_a_model_file_of_another_size(tmp_path):
    architecture, weights = tiny.picnet_weights()
    config = toy.get_config()
    config.model.update(dataclasses.asdict(architecture))
    config.init_from = str(tmp_path / "model.safetensors")
    model = ModelFile("picnet", config.model.to_dict(), (128, 96), weights)
    write_model_file(config.init_from, model, "float32")
    state = start.first_state(picnet_job.build_method(config), config, None, 0)
    jax.tree.map(np.testing.assert_array_equal, state["average"]["decoder"], weights["decoder"])


def test_an_unreadable_checkpoint_is_named(train, tmp_path, capsys):
    train(num_steps=6)
    shutil.rmtree(tmp_path / "run/checkpoints/6/state/d")
    assert train() == 1
    assert "cannot read the checkpoint" in capsys.readouterr().err

    file = tmp_path / "run/checkpoints/6/run/metadata"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    assert train() == 1
    assert "format version 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    "flag",
    [
        "num_steps=0",
        "num_steps=1.5",
        "num_step=1",
        "log_every=-1",
        "batch_size=3",
        "dtype=half",
        "seed=1e12",
        "average_decay=1",
        "init_from=/nowhere",
        "model.attention=some",
        "optimiser.learning_rate=nan",
        "data.height=100",
        "data.flip=maybe",
        "data.min_scale=2",
        "data.masks.wide=-1",
        "data.mask_folder=/nowhere",
        "data.train=",
        "data.train=/nowhere",
        "data.validation=/nowhere",
    ],
)
def test_a_wrong_value_names_its_field(flag, tmp_path, capsys):
    assert main([f"--config={toy.__file__}", f"--workdir={tmp_path}", f"--config.{flag}"]) == 1
    message = capsys.readouterr().err
    assert flag.partition("=")[0] in message and message.count("\n") == 1


def test_the_default_workdir_is_named_after_the_config(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["--config", toy.__file__, "--config.num_steps", "1"]) == 0
    assert saved_steps(tmp_path / "workdirs/toy") == [1]
