import numpy as np
from etils import epath

import plural_jax
from plural_jax import cli
from plural_jax.inference.model_file import flatten, read_model_file
from plural_jax.runtime.checkpoints import Checkpoints
from tests import tiny_completer


def test_a_workdirs_averaged_weights_become_a_file(tmp_path):
    model = tiny_completer.model_file()
    config = {"method": "picnet", "model": model.architecture, "data": {"height": 64, "width": 96}}
    checkpoints = Checkpoints(epath.Path(tmp_path), keep=1)
    checkpoints.save(3, {"live": np.ones(2)}, model.weights, {"config": config, "step": 3})
    checkpoints.close()
    out = tmp_path / "new" / "model.safetensors"
    assert cli.main(["export", str(tmp_path), "--out", str(out)]) == 0
    np.testing.assert_equal(
        dict(flatten(read_model_file(out).weights)), dict(flatten(model.weights))
    )
    assert plural_jax.load(out).size == plural_jax.load(tmp_path).size == (64, 96)


def test_a_folder_with_no_checkpoint_is_explained(tmp_path, capsys):
    assert cli.main(["export", str(tmp_path), "--out", str(tmp_path / "model")]) == 1
    assert "holds no checkpoint" in capsys.readouterr().err
