"""Prints the package's messages above the progress bar, in a terminal or a notebook."""

import contextlib
import logging
import sys
from collections.abc import Iterator

from tqdm import tqdm

from plural_jax.runtime import hosts


class _AboveBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(
            record.getMessage(), sys.stdout if record.levelno <= logging.INFO else sys.stderr
        )
        sys.stdout.flush()


@contextlib.contextmanager
def messages() -> Iterator[None]:
    """Shows everything on the leading host, and warnings on the others."""
    logger, handler = logging.getLogger("plural_jax"), _AboveBar()
    level, propagate = logger.level, logger.propagate
    logger.setLevel(level or (logging.INFO if hosts.is_leader() else logging.WARNING))
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
