"""The scripts run with a PATH of stand-ins, so no test can reach a real cluster or cloud."""

import gzip
import json
import os
import pathlib
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time

import pytest

ROOT = pathlib.Path(__file__).parents[2]
AWKWARD = ["--a=it's  two", '--b="$(touch x)" `id` $HOME', "--c=é\n;*&", "--d=\\", ""]
BUCKET = "--workdir=gs://bucket/run"
TRAIN = ["-m", "plural_jax.main"]
TOOLS = ["bash", "sh", "cat", "dirname", "flock", "gzip", "mkdir", "nohup", "sed", "sleep", "tar"]


class Machine:
    def __init__(self, home):
        self.home = home
        (home / "bin").mkdir()
        for tool in filter(shutil.which, TOOLS):
            (home / "bin" / tool).symlink_to(shutil.which(tool))
        self.env = {"PATH": str(home / "bin"), "ZONE": "zone-a", "LC_ALL": "C.UTF-8"}

    def stand_in(self, path, body=""):
        """Writes a program that runs `body` once it has recorded its arguments."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            f"#!{sys.executable} -S\nimport json, os, signal, sys, time\n"
            f"os.chdir({str(self.home)!r})\n"
            f"call = json.dumps([{file.name!r}, *sys.argv[1:]])\n"
            "print(call, file=open('calls', 'a'), flush=True)\n" + body
        )
        file.chmod(0o755)

    @property
    def calls(self):
        file = self.home / "calls"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def start(self, script, *args, root=ROOT, **env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [root / "launch" / script, *args]
        return subprocess.Popen(command, cwd=self.home, env=self.env | env, **pipes)

    def run(self, *args, **options):
        process = self.start(*args, **options)
        out, err = process.communicate(timeout=60)
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def wait_for(self, name):
        deadline = time.monotonic() + 60
        while not (self.home / name).exists():
            assert time.monotonic() < deadline, f"{name} never appeared"
            time.sleep(0.02)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_shellcheck():
    if not shutil.which("shellcheck"):
        pytest.skip("needs shellcheck")
    scripts = sorted(ROOT.glob("launch/*.sh"))
    subprocess.run(["shellcheck", "--external-sources", *scripts], cwd=ROOT, check=True)


@pytest.mark.parametrize("script", ["gpu.sh", "slurm.sh", "tpu.sh"])
def test_help_and_misplaced_dry_run(machine, script):
    assert f"launch/{script} [--dry-run]" in machine.run(script, "--help").stdout
    assert machine.run(script).returncode == 2
    late = machine.run(script, "delete", "--dry-run")
    assert late.returncode == 1 and "must come first" in late.stderr


@pytest.mark.parametrize("script, tool", [("gpu.sh", "python3"), ("slurm.sh", "sbatch")])
def test_a_dry_run_prints_what_a_real_one_runs(machine, script, tool):
    machine.stand_in(f"bin/{tool}")
    printed = machine.run(script, "--dry-run", *AWKWARD).stdout
    assert machine.calls == []
    subprocess.run(["sh", "-c", printed], env=machine.env, check=True)
    replayed = machine.calls
    assert machine.run(script, *AWKWARD).returncode == 0
    assert machine.calls == 2 * replayed
    assert replayed[-1][-len(AWKWARD) :] == AWKWARD


def test_gpu_does_not_fall_back_to_the_cpu(machine):
    machine.stand_in("bin/python3", "sys.exit(1)")
    result = machine.run("gpu.sh", "--config=x.py")
    assert result.returncode == 1 and "no GPU" in result.stderr
    assert len(machine.calls) == 1


def test_slurm_gives_each_gpu_a_task_and_passes_options_on(machine):
    arguments = ["--dry-run", "--time=4:00:00", "-p", "a b", "--", "--config=x.py"]
    words = shlex.split(machine.run("slurm.sh", *arguments, NODES="2", GPUS_PER_NODE="4").stdout)
    assert {"--nodes=2", "--ntasks-per-node=4", "--gpus-per-node=4"} <= set(words)
    job = str(ROOT / "launch/slurm_job.sh")
    assert words[-9:] == [*arguments[1:4], job, "python3", *TRAIN, "--distributed", "--config=x.py"]


SLURM_JOB = {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "8"}
SAVES_ON_TERM = """
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.2), open('saved', 'w'), sys.exit(143)))
open('pid.part', 'w').write(str(os.getpid()))
os.rename('pid.part', 'pid')
time.sleep(60)
"""


@pytest.mark.parametrize("status", [0, 1])
def test_a_slurm_job_that_ends_is_not_requeued(machine, status):
    machine.stand_in("bin/srun", f"sys.exit({status})")
    assert machine.run("slurm_job.sh", *AWKWARD, **SLURM_JOB).returncode == status
    assert machine.calls == [["srun", "--kill-on-bad-exit=1", "--cpus-per-task=8", *AWKWARD]]


def test_a_slurm_job_saves_then_requeues_at_its_time_limit(machine):
    machine.stand_in("bin/srun", SAVES_ON_TERM)
    machine.stand_in("bin/scancel", "os.kill(int(open('pid').read()), signal.SIGTERM)")
    machine.stand_in("bin/scontrol", "assert os.path.exists('saved')")
    job = machine.start("slurm_job.sh", "python3", **SLURM_JOB)
    machine.wait_for("pid")
    job.send_signal(signal.SIGUSR1)
    job.communicate(timeout=60)
    assert job.returncode == 0
    assert machine.calls[1:] == [["scancel", "--signal=TERM", "7"], ["scontrol", "requeue", "7"]]


def test_tpu_run_reaches_the_worker_intact_starts_once_and_stops(machine):
    if not shutil.which("flock"):
        pytest.skip("needs flock, as a TPU VM has")
    machine.stand_in("bin/gcloud", "os.execvp('sh', ['sh', '-c', sys.argv[-1].split('=', 1)[1]])")
    assert "install first" in machine.run("tpu.sh", "run", BUCKET).stderr
    machine.stand_in("plural-jax/.venv/bin/python", SAVES_ON_TERM)
    assert machine.run("tpu.sh", "run", BUCKET, *AWKWARD).returncode == 0
    machine.wait_for("pid")
    machine.run("tpu.sh", "run", BUCKET)
    assert machine.run("tpu.sh", "stop").returncode == 0
    machine.wait_for("saved")
    runs = [call[1:] for call in machine.calls if call[0] == "python"]
    assert runs == [[*TRAIN, "--distributed", BUCKET, *AWKWARD]]
    assert all("--worker=all" in call for call in machine.calls if call[0] == "gcloud")


@pytest.mark.parametrize(
    "states, actions",
    [
        ("ACTIVE", "describe ssh"),
        ("SUSPENDED PROVISIONING ACTIVE", "describe delete create describe describe scp ssh ssh"),
        ("WAITING_FOR_RESOURCES ACTIVE", "describe describe scp ssh ssh"),
        ("SUSPENDED FAILED", "describe delete create describe"),
    ],
)
def test_tpu_resume_replaces_only_a_lost_tpu(machine, states, actions):
    checkout = machine.home / "a checkout"
    shutil.copytree(ROOT / "launch", checkout / "launch")
    packed = {"LICENSE", "README.md", "pyproject.toml", "requirements.txt", "configs", "plural_jax"}
    for name in [*packed, "private"]:
        (checkout / name).touch()
    (machine.home / "bin/sleep").unlink()
    machine.stand_in("bin/sleep")
    answer = f"print({states.split()}[open('calls').read().count('describe') - 1])"
    machine.stand_in("bin/gcloud", f"if 'describe' in sys.argv: {answer}")
    result = machine.run("tpu.sh", "resume", BUCKET, root=checkout)
    assert result.returncode == ("FAILED" in states)
    assert [call[4] for call in machine.calls if call[0] == "gcloud"] == actions.split()
    if "scp" in actions:
        with tarfile.open(checkout / "dist/plural-jax-tpu.tar.gz") as archive:
            assert set(archive.getnames()) == packed


@pytest.mark.parametrize("action", ["run", "resume"])
def test_tpu_refuses_a_workdir_that_preemption_would_lose(machine, action):
    result = machine.run("tpu.sh", action, "--workdir=runs/a", "--config.data.train=gs://data")
    assert result.returncode == 1 and "--workdir=gs://" in result.stderr


def documented_flags(page):
    for folder in [*os.environ.get("MANPATH", "").split(":"), "/usr/share/man"]:
        if (file := pathlib.Path(folder, "man1", f"{page}.1.gz")).exists():
            text = re.sub(r"\\f.|\\", "", gzip.decompress(file.read_bytes()).decode())
            return set(re.findall(r"--[a-z-]+", text))
    pytest.skip(f"needs the manual page of {page}")


def flags(words):
    return {word.split("=")[0] for word in words if word.startswith("--")}


def test_gcloud_flags_are_in_its_manual(machine):
    lines = machine.run("tpu.sh", "--dry-run", "resume", BUCKET, SPOT="1").stdout.splitlines()
    commands = [shlex.split(line) for line in lines if line.startswith("gcloud")]
    assert {words[4] for words in commands} == {"describe", "delete", "create", "scp", "ssh"}
    for words in commands:
        assert flags(words) <= documented_flags("_".join(words[:5]))


def test_slurm_flags_are_in_its_manual(machine):
    submit = machine.run("slurm.sh", "--dry-run", "x").stdout.split("slurm_job.sh")[0]
    assert flags(submit.split()) <= documented_flags("sbatch")
    for tool in ["srun", "scancel"]:
        used = re.search(f"{tool} (--.*)", (ROOT / "launch/slurm_job.sh").read_text())[1]
        assert flags(used.split()) <= documented_flags(tool)
