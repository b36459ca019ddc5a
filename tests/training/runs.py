"""Starts training runs as real processes, and reads what runs leave."""

import contextlib
import json
import os
import pathlib
import socket
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).parents[2]
TOY = ("-m", "tests.training.toy")


def rows(workdir, name="metrics.jsonl"):
    file = workdir / name
    text = file.read_text() if file.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def saved_steps(workdir):
    return sorted(int(path.name) for path in workdir.glob("checkpoints/*") if path.name.isdigit())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def started(program, log, *flags, **environment):
    """Yields a process, and kills it at the end of the block."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, *program, *flags],
            cwd=ROOT,
            env=os.environ | environment,
            stdout=output,
            stderr=output,
        )
    process.log = log
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def started_on_two_hosts(program, folder, *flags, **environment):
    """Yields two processes of one device each, which meet on loopback."""
    flags += (f"--coordinator=127.0.0.1:{free_port()}", "--num_processes=2")
    environment["JAX_NUM_CPU_DEVICES"] = "1"
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(
                started(program, folder / f"{i}.log", *flags, f"--process_id={i}", **environment)
            )
            for i in range(2)
        ]


def wait_until(condition, *processes):
    deadline = time.monotonic() + 900
    while not condition():
        for process in processes:
            assert process.poll() is None, process.log.read_text()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_exits(process, code):
    assert process.wait(900) == code, process.log.read_text()
