"""Data and workdir at gs:// paths, through the real clients, in a bucket on loopback."""

import pathlib

import pytest

from plural_jax.data.sources import SAMPLES, open_source
from tests.training import runs
from tests.training.bucket import Bucket

OFFLINE = ("-m", "tests.training.offline")


def test_a_run_in_a_bucket_is_held_killed_and_resumed_like_a_local_one(train, tmp_path):
    pytest.importorskip("gcsfs")
    with Bucket() as bucket:
        for photo in map(pathlib.Path, open_source(SAMPLES, "data.train")):
            bucket.put(f"photos/all/{photo.name}", photo.read_bytes())

        def start(log, steps):
            flags = [
                "--workdir=gs://test/run",
                "--config.data.train=gs://test/photos",
                "--config.data.min_scale=0.25",
                "--config.keep_checkpoints=1",
                f"--config.num_steps={steps}",
            ]
            return runs.started(OFFLINE, tmp_path / log, *flags, **bucket.environment)

        with start("first", 10**6) as first, start("rival", 10**6) as rival:
            runs.wait_until(lambda: first.poll() is not None or rival.poll() is not None)
            winner, loser = (first, rival) if first.poll() is None else (rival, first)
            assert "in use by another run" in loser.log.read_text()
            runs.wait_until(lambda: "run/checkpoints/10/run/metadata" in bucket.objects, winner)
        steps = 2 * bucket.objects["run/metrics.jsonl"].count(b"\n") + 4
        with start("second", steps) as second:
            runs.assert_exits(second, 0)

    log = second.log.read_text()
    assert "Resuming from step" in log
    assert f"gs://test/run/previews/{steps:07d}_training_images.png" in log
    train(num_steps=steps)
    assert bucket.objects["run/metrics.jsonl"] == (tmp_path / "run/metrics.jsonl").read_bytes()
    saved = {name.split("/")[2] for name in bucket.objects if name.startswith("run/checkpoints/")}
    assert saved == {str(steps)}
    assert any(name.startswith("run/tensorboard/events") for name in bucket.objects)
    assert "run/.lease" not in bucket.objects
