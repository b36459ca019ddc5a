import pytest
from ml_collections import ConfigDict

from plural_jax import InputError
from plural_jax.config import common
from plural_jax.config.loading import load_config, override
from plural_jax.main import main
from plural_jax.training import picnet_job


@pytest.mark.parametrize("name", ["imagenet", "places2", "celeba_hq", "paris"])
def test_the_papers_configs_hold_its_settings_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(f"configs/picnet_{name}.py")
    common.check(config)
    method = picnet_job.build_method(config)
    adam, network = method.optimiser, method.architecture
    assert (adam.learning_rate, adam.beta1, adam.beta2, adam.decay_share) == (1e-4, 0, 0.999, 0)
    assert (network.width, network.max_width, network.objective) == (32, 128, "picnet")
    assert method.size == (256, 256) and 20 <= config.batch_size <= 32
    assert (config.data.max_scale, config.data.max_rotation) == (256 / 266, 3)


def test_a_missing_config_lists_the_stock_ones(tmp_path):
    with pytest.raises(InputError, match="picnet_paris"):
        load_config(tmp_path / "picnet_imagenet.py")


def test_a_config_takes_an_argument(tmp_path):
    source = "from ml_collections import ConfigDict\nget_config = lambda a: ConfigDict({'a': a})"
    (tmp_path / "mine.py").write_text(source)
    assert load_config(f"{tmp_path}/mine.py:small").a == "small"


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        (1, "2e5", 200_000),
        (1, "10_000", 10_000),
        (0.5, "2", 2.0),
        (True, "False", False),
        ("", "123", "123"),
        ((1,), "2,3", (2, 3)),
        ((), "('a', 'b')", ("a", "b")),
    ],
)
def test_a_flag_is_read_as_its_fields_type(default, text, value):
    config = ConfigDict({"outer": {"field": default}}).lock()
    override(config, {"outer.field": text})
    assert config.outer.field == value and type(config.outer.field) is type(value)


def test_a_misplaced_field_gets_a_suggestion():
    with pytest.raises(InputError, match=r"Did you mean optimiser\.learning_rate"):
        override(load_config("picnet_paris"), {"learning_rate": "1"})


def test_help_lists_a_configs_fields(capsys):
    assert main(["--config=picnet_paris", "--config.seed=3", "--help"]) == 0
    assert "--config.seed=3" in capsys.readouterr().out
