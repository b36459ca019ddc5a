"""Measures one case. Each image goes through each network once, and only if a row uses it."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TypeVar

from plural_jax.evaluation import lpips, pixel_metrics
from plural_jax.evaluation.cases import Attempt, Case, Pixels
from plural_jax.evaluation.inception import Features, Inception
from plural_jax.evaluation.metrics import METRICS
from plural_jax.evaluation.settings import Settings

Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True)
class Measures:
    values: dict[str, dict[str, float]]  # by row, then by metric
    features: dict[str, tuple[Features, Features]]  # by row: its image's, and its truth's
    share: float  # of the image that the hole covers


class Scorer:
    def __init__(self, settings: Settings, metrics: list[str]) -> None:
        self._metrics = metrics
        self._diversity_samples = settings.diversity_samples
        needed = {METRICS[metric].network for metric in metrics}
        self.weights: dict[str, str] = {}  # by network
        if "lpips" in needed:
            self._lpips = lpips.Lpips.load(settings.lpips_weights, settings.lpips_heads)
            self.weights["lpips"] = self._lpips.name
        if "inception" in needed:
            self._inception = Inception.load(settings.inception_weights)
            self.weights["inception"] = self._inception.name

    def __call__(self, case: Case) -> Measures:
        rows = case.rows | case.baselines
        values = {row: self._pixel_values(attempt, case) for row, attempt in rows.items()}
        values["diversity"] = diversity = {}
        samples = case.samples[: self._diversity_samples]
        if "spread" in self._metrics and case.hole is not None:
            diversity["spread"] = (
                pixel_metrics.spread(samples, case.hole) if samples[1:] else math.nan
            )

        height, width, _ = case.source.shape
        boxes = {"": (0, height, 0, width)}
        if case.hole is not None:
            boxes["_hole"] = lpips.bounding_box(case.hole)
        # Strokes often span the whole image, and then both boxes share their embeddings.
        embedder = functools.lru_cache(1)(
            lambda box: _once(lambda image: self._lpips.embed(image, box))
        )
        for suffix, box in boxes.items():
            embed = embedder(box)
            if (metric := f"lpips{suffix}") in self._metrics:
                for row, (image, truth) in rows.items():
                    values[row][metric] = float(lpips.distance(embed(image), embed(truth)))
            if (metric := f"diversity{suffix}") in self._metrics:
                diversity[metric] = math.nan
                if samples[1:]:
                    diversity[metric] = float(lpips.mean_distance([embed(s) for s in samples]))

        features = {}
        if "inception" in self.weights:
            extract = _once(self._inception)
            features = {row: (extract(a.image), extract(a.truth)) for row, a in rows.items()}
        return Measures(values, features, 0.0 if case.hole is None else float(case.hole.mean()))

    def _pixel_values(self, attempt: Attempt, case: Case) -> dict[str, float]:
        # L1 is always taken, as it orders the report's cases.
        values = {"l1": pixel_metrics.l1(*attempt)}
        if "psnr" in self._metrics:
            values["psnr"] = pixel_metrics.psnr(*attempt)
        if "tv" in self._metrics:
            values["tv"] = pixel_metrics.tv(attempt.image)
        if "ssim" in self._metrics:
            values["ssim"] = pixel_metrics.ssim(*attempt)
        if "gradient_ratio" in self._metrics and case.hole is not None:
            values["gradient"] = pixel_metrics.hole_gradient(attempt.image, case.hole)
            values["true_gradient"] = pixel_metrics.hole_gradient(attempt.truth, case.hole)
        return values


def _once(function: Callable[[Pixels], Result]) -> Callable[[Pixels], Result]:
    """Remembers `function` by its image's bytes."""
    results: dict[bytes, Result] = {}

    def remembered(image: Pixels) -> Result:
        if (key := image.tobytes()) not in results:
            results[key] = function(image)
        return results[key]

    return remembered
