"""What is scored for one input, whichever method or tool made it."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool, UInt8

Pixels = UInt8[np.ndarray, "h w 3"]
Hole = Bool[np.ndarray, "h w"]

PROTOCOLS = ("single", "ranked", "paper")


class Attempt(NamedTuple):
    image: Pixels
    truth: Pixels


@dataclasses.dataclass(frozen=True)
class Case:
    """One input, its samples, and the image that each row of the table is scored on."""

    name: str
    source: Pixels
    samples: Sequence[Pixels]  # in the order drawn
    rows: dict[str, Attempt]  # one for each protocol or generator
    baselines: dict[str, Attempt]
    hole: Hole | None = None
    scores: Sequence[float] | None = None  # the discriminator's, one for each sample


class Task(Protocol):
    """A data set and whatever answers it. A case comes out the same whenever it is asked for."""

    names: list[str]
    facts: dict[str, Any]  # what was settled by looking at the model and the files
    notes: list[str]

    def case(self, index: int) -> Case: ...
