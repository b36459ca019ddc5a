import pytest

from plural_jax.main import main
from plural_jax.training import picnet_job
from tests.training import toy


@pytest.fixture
def train(monkeypatch, tmp_path):
    """Runs the command in this process, with the toy method, and returns its exit code."""
    monkeypatch.setattr(picnet_job, "build_method", toy.Toy)

    def run(workdir=tmp_path / "run", **fields):
        flags = [f"--config.{name.replace('__', '.')}={value}" for name, value in fields.items()]
        return main([f"--config={toy.__file__}", f"--workdir={workdir}", *flags])

    return run
