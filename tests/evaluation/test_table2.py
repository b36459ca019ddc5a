import pathlib
import runpy
import types

import pytest

from plural_jax.runtime import checkpoints
from tests import tiny

SCRIPTS = pathlib.Path(__file__).parents[2] / "scripts"


@pytest.fixture
def table2(monkeypatch, tmp_path, lpips_flags):
    """Runs the script with training, which has its own tests, replaced by random weights."""
    trained = {}

    def train(config, workdir):
        workdir.mkdir(parents=True)
        architecture = type(tiny.ARCHITECTURE)(**config.model)
        trained[workdir.name] = config.to_dict(), tiny.picnet_weights(architecture)[1], 7
        return types.SimpleNamespace(step=config.num_steps, signal=None)

    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr("comparison.train_and_evaluate", train)
    monkeypatch.setattr(checkpoints, "read_model", lambda path: trained[path.name])
    script = runpy.run_path(str(SCRIPTS / "table2.py"))

    def run(data):
        words = [f"--config.model.{k}={v}" for k, v in vars(tiny.ARCHITECTURE).items()]
        words += ["--config.data.height=64", "--config.data.width=64", *lpips_flags]
        words += ["--steps=7", f"--data={data}", f"--out={tmp_path / 'table'}"]
        return script["main"]([*words, "--objectives", "deterministic", "picnet"])

    return run, trained


def test_each_objective_gets_the_same_config_and_a_row(table2, data, capsys):
    run, trained = table2
    assert run(data) == 0
    first, second = (config for config, _, _ in trained.values())
    assert [c["model"].pop("objective") for c in (first, second)] == ["deterministic", "picnet"]
    assert first == second and first["num_steps"] == 7
    _, deterministic, picnet, _ = (line.split() for line in capsys.readouterr().out.splitlines())
    assert deterministic[:3] == ["deterministic", "0.0000", "0.0000"]
    assert 0 < float(picnet[1]) < float(picnet[2]) and picnet[6:8] == ["0.029", "0.088"]


def test_a_wrong_folder_shows_before_any_training(table2, tmp_path, capsys):
    run, trained = table2
    assert run(tmp_path / "missing") == 1
    assert "is not a folder" in capsys.readouterr().err and not trained
