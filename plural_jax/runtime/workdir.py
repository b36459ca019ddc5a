"""A run's folder, local or in a bucket: its lock, and files that survive a kill."""

import contextlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator

import filelock
from etils import epath

from plural_jax.errors import InputError

LEASE_SECONDS = 15.0


def is_remote(path: epath.Path) -> bool:
    return "://" in os.fspath(path)


def absolute(name: epath.PathLike) -> epath.Path:
    """Returns a path as Orbax wants it. Resolving would turn a URL into a local path."""
    path = epath.Path(name)
    return path if is_remote(path) else path.expanduser().resolve()


def write_whole(path: epath.Path, content: bytes) -> None:
    """Replaces a file, so that a reader or a kill finds either the old or the new."""
    if is_remote(path):
        path.write_bytes(content)  # An object appears only once it is uploaded.
    else:
        partial = path.with_name(f".{path.name}.partial")
        partial.write_bytes(content)
        partial.replace(path)


@contextlib.contextmanager
def hold(workdir: epath.Path) -> Iterator[None]:
    """Creates the workdir and keeps other runs out of it. A killed run holds nothing."""
    try:
        workdir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--workdir: cannot create {workdir}: {error.strerror or error}") from None
    with _lease(workdir) if is_remote(workdir) else _lock(workdir):
        yield


def _held(workdir: epath.Path) -> InputError:
    return InputError(f"{workdir} is in use by another run: stop it, or choose another --workdir")


@contextlib.contextmanager
def _lock(workdir: epath.Path) -> Iterator[None]:
    try:
        lock = filelock.FileLock(workdir / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise _held(workdir) from None
    with lock:
        yield


@contextlib.contextmanager
def _lease(workdir: epath.Path) -> Iterator[None]:
    """Buckets have no locks. The holder keeps rewriting a file, which a newcomer watches."""
    file, ended = workdir / ".lease", threading.Event()

    def renew() -> str:
        text = json.dumps({"host": socket.gethostname(), "token": uuid.uuid4().hex})
        file.write_text(text)
        return text

    def read() -> str | None:
        with contextlib.suppress(FileNotFoundError):
            return file.read_text()
        return None

    def keep() -> None:
        while not ended.wait(LEASE_SECONDS / 5):
            with contextlib.suppress(Exception):  # The next renewal makes up for a failed one.
                renew()

    if seen := read():
        for _ in range(5):
            time.sleep(LEASE_SECONDS / 5)
            if read() not in (seen, None):
                raise _held(workdir)
    mine = renew()
    time.sleep(LEASE_SECONDS / 15)  # Of two runs that start together, the later writer stays.
    if read() != mine:
        raise _held(workdir)
    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ended.set()
        keeper.join()
        file.unlink(missing_ok=True)
