"""Real processes: kills, locks and two hosts."""

import signal

import pytest

from plural_jax.main import main
from tests.training import runs, toy
from tests.training.runs import TOY, rows, saved_steps, started, started_on_two_hosts, wait_until

ENDLESS = "--config.num_steps=1000000"


def assert_close(found, wanted, rel):
    assert len(found) == len(wanted)
    for one, other in zip(found, wanted, strict=True):
        assert one == pytest.approx(other, rel=rel, abs=1e-6)


def test_a_run_killed_as_it_saves_resumes_exactly(train, tmp_path, capsys):
    run, flags = tmp_path / "run", [ENDLESS, "--config.checkpoint_every=1"]
    with started(TOY, tmp_path / "log", f"--workdir={run}", *flags) as process:
        wait_until(lambda: len(rows(run)) >= 3, process)
        assert train() == 1
        assert "in use by another run" in capsys.readouterr().err
        wait_until(lambda: any(run.glob("checkpoints/*tmp*")), process)
    before = rows(run)
    steps = before[-1]["step"] + 6
    assert train(num_steps=steps) == train(tmp_path / "unbroken", num_steps=steps) == 0
    assert rows(run)[: len(before)] == before
    assert rows(run) == rows(tmp_path / "unbroken")


def test_a_signal_to_one_host_saves_both_and_one_device_resumes(train, tmp_path):
    run = tmp_path / "run"
    with started_on_two_hosts(TOY, tmp_path, f"--workdir={run}", ENDLESS) as hosts:
        wait_until(lambda: rows(run), *hosts)
        hosts[1].send_signal(signal.SIGTERM)
        for host in hosts:
            runs.assert_exits(host, 143)
    stopped = saved_steps(run)[-1]
    assert f"saved at step {stopped}" in hosts[0].log.read_text()
    assert "step" not in hosts[1].log.read_text()

    flags = f"--workdir={run}", f"--config.num_steps={stopped + 4}"
    with started(TOY, tmp_path / "log", *flags, JAX_NUM_CPU_DEVICES="1") as process:
        runs.assert_exits(process, 0)
    train(tmp_path / "unbroken", num_steps=stopped + 4)
    assert_close(rows(run), rows(tmp_path / "unbroken"), rel=1e-4)


def test_picnet_on_two_hosts_survives_a_kill_and_matches_one_host(tmp_path):
    fields = {
        "model.max_width": 4,
        "model.latent": 4,
        "model.prior_blocks": 0,
        "optimiser.learning_rate": 1e-4,
        "log_every": 1,
        "checkpoint_every": 2,
        "validate_every": 1000,
    }
    flags = [f"--config={toy.__file__}", *(f"--config.{k}={v}" for k, v in fields.items())]
    program, run = ("-m", "plural_jax.main", *flags), tmp_path / "run"
    with started_on_two_hosts(program, tmp_path, f"--workdir={run}", ENDLESS) as hosts:
        wait_until(lambda: saved_steps(run), *hosts)
        hosts[1].kill()
    before = rows(run)
    last = f"--config.num_steps={len(before) + 2}"
    with started_on_two_hosts(program, tmp_path, f"--workdir={run}", last) as hosts:
        for host in hosts:
            runs.assert_exits(host, 0)
    assert "Resuming from step" in hosts[0].log.read_text()
    assert rows(run)[: len(before)] == before

    assert main([*flags, last, f"--workdir={tmp_path / 'one'}"]) == 0
    assert {"app_rec", "kl_g", "img_d"} < set(before[0])
    assert_close(rows(run), rows(tmp_path / "one"), rel=1e-4)
    assert rows(run, "validation.jsonl")[0]["diversity"] > 0
