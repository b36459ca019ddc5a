"""Evaluating hole filling: the three protocols, and two baselines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from plural_jax.data import photos
from plural_jax.evaluation import inputs, pixel_metrics
from plural_jax.evaluation.cases import Attempt, Case, Hole, Pixels
from plural_jax.evaluation.sample_files import Drawn, SampleFolder
from plural_jax.evaluation.settings import PAPER_SAMPLES, Settings

if TYPE_CHECKING:
    from plural_jax.inference.completer import Completer

TELEA_RADIUS = 3


class Completion:
    """Fills come from `completer` or, without one, from the folder of outputs."""

    def __init__(self, settings: Settings, completer: "Completer | None") -> None:
        self._settings = settings
        self._files = inputs.name_files(settings.data, photos.find_images(settings.data))
        self.names = list(self._files)[: settings.limit]
        self.notes: list[str] = []
        self._filler = completer or SampleFolder(
            str(settings.outputs), self.names, settings.samples
        )
        self._size = settings.size or self._filler.size
        self._holes = inputs.Holes(settings, list(self._files), self._size)
        self._count = settings.samples or PAPER_SAMPLES
        self.facts: dict[str, Any] = {"size": self._size, "holes": self._holes.origin}
        self.facts["samples"] = self._count
        if isinstance(self._filler, SampleFolder):
            fewest, self.facts["samples"] = self._filler.counts[0], self._filler.counts[-1]
            if fewest < self.facts["samples"]:
                self.notes.append(f"Images have from {fewest} to {self.facts['samples']} samples.")
            if not self._filler.ranked:
                self.notes.append(
                    "These outputs have no scores, so their numbering stands for the ranking: "
                    f"“ranked” is “single”, and “paper” picks among the first {settings.keep}."
                )

    def case(self, index: int) -> Case:
        name = self.names[index]
        truth = inputs.fit(photos.read_rgb(self._files[name]), self._size, self._settings.resize)
        hole = self._holes(name)
        visible = np.where(hole[..., None], np.uint8(128), truth)
        samples, scores = self._draw(name, visible, hole)
        picks = pick(samples, scores, truth, self._settings.keep)
        rows = {protocol: Attempt(samples[i], truth) for protocol, i in picks.items()}
        baselines = {key: Attempt(fill(visible, hole), truth) for key, fill in BASELINES.items()}
        return Case(name, visible, samples, rows, baselines, hole, scores)

    def _draw(self, name: str, visible: Pixels, hole: Hole) -> Drawn:
        if isinstance(self._filler, SampleFolder):
            return self._filler.read(name, self._size)
        seed = inputs.sample_seed(self._settings.seed, name)
        fills = self._filler.complete(
            visible, hole, self._count, keep=self._count, seed=seed, blend=self._settings.blend
        )
        order = np.argsort(fills.drawn).tolist()
        return [fills[index] for index in order], fills.scores[order].tolist()


def pick(
    samples: Sequence[Pixels], scores: Sequence[float] | None, truth: Pixels, keep: int
) -> dict[str, int]:
    """Returns the sample that each protocol scores."""
    ranking = list(range(len(samples)))
    if scores is not None:
        ranking.sort(key=scores.__getitem__, reverse=True)
    closest = min(ranking[:keep], key=lambda i: pixel_metrics.paper_cost(samples[i], truth))
    return {"single": 0, "ranked": ranking[0], "paper": closest}


def mean_colour(visible: Pixels, hole: Hole) -> Pixels:
    colour = np.rint(visible[~hole].mean(axis=0)).astype(np.uint8)
    return np.where(hole[..., None], colour, visible)


def telea(visible: Pixels, hole: Hole) -> Pixels:
    return cv2.inpaint(visible, hole.astype(np.uint8), TELEA_RADIUS, cv2.INPAINT_TELEA)


BASELINES = {"mean_colour": mean_colour, "telea": telea}
