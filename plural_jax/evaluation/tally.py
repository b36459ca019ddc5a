"""Gathers each image's measures, and turns them into figures with intervals."""

import pathlib
from typing import Any

import numpy as np
from jaxtyping import Float

from plural_jax.evaluation import distributions
from plural_jax.evaluation.cases import PROTOCOLS
from plural_jax.evaluation.distributions import FeatureFile, Terms
from plural_jax.evaluation.scoring import Measures

# By row, then by metric. The mean of a metric's terms is its figure.
Table = dict[str, dict[str, Terms]]

RESAMPLES = 1000
SHARE_BANDS = 10


class Tally:
    """Holds a few numbers for each image. Features wait in `folder`."""

    def __init__(self, metrics: list[str], count: int, folder: pathlib.Path) -> None:
        self._metrics, self._count, self._folder = metrics, count, folder
        self._values: Table = {}
        self._features: dict[str, list[FeatureFile]] = {}
        self._shares = np.zeros(count)
        # IS and KID work on blocks, and a folder may be sorted by class.
        self._places = np.random.default_rng(0).permutation(count)

    def add(self, index: int, measures: Measures) -> None:
        self._shares[index] = measures.share
        for row, values in measures.values.items():
            if row not in self._values:
                self._values[row] = {metric: np.zeros(self._count) for metric in values}
            for metric, value in values.items():
                self._values[row][metric][index] = value
        for row, (image, truth) in measures.features.items():
            if row not in self._features:
                paths = [self._folder / f"{row}.{part}" for part in range(3)]
                self._features[row] = [FeatureFile(path, self._count) for path in paths]
            for file, vector in zip(self._features[row], (truth.pooled, *image), strict=True):
                file.write(self._places[index], vector)

    def figures(self) -> dict[str, Any]:
        """Returns each row's figures, and under "intervals" their 95% intervals."""
        table = self._image_terms(np.s_[:])
        for row, (true, false, probabilities) in self._features.items():
            if "is" in self._metrics:
                table[row]["is"] = distributions.inception_score(probabilities)
            if "fid" in self._metrics:
                table[row]["fid"] = distributions.frechet_distance(true, false)
            if "kid" in self._metrics:
                table[row]["kid"] = distributions.kernel_distance(true, false)
        table = self._finish(table)
        intervals = {
            row: {metric: interval(terms) for metric, terms in columns.items()}
            for row, columns in table.items()
        }
        return {**_means(table), "intervals": intervals}

    def by_share(self) -> list[dict[str, Any]]:
        """Returns the figures that single images have, by how much the hole covers."""
        bands = np.ceil(self._shares * SHARE_BANDS).astype(int)
        return [
            {
                "share": [(band - 1) / SHARE_BANDS, band / SHARE_BANDS],
                "images": int((bands == band).sum()),
                **_means(self._finish(self._image_terms(bands == band))),
            }
            for band in np.unique(bands).tolist()
        ]

    def telling_cases(self) -> tuple[str, dict[str, tuple[int, float]]]:
        """Returns a metric, and the index and figure of the best, median and worst image by it."""
        metric = "lpips" if "lpips" in self._metrics else "l1"
        errors = _with_protocols(self._values)["single"][metric]
        order = np.argsort(errors, kind="stable")[[0, self._count // 2, -1]].tolist()
        titles = ("Best", "Median", "Worst")
        return metric, {title: (i, errors[i]) for title, i in zip(titles, order, strict=True)}

    def _image_terms(self, chosen: Any) -> Table:
        table = {}
        for row, columns in self._values.items():
            table[row] = terms = {metric: values[chosen] for metric, values in columns.items()}
            if "gradient" in terms and terms["true_gradient"].any():
                terms["gradient_ratio"] = ratio_terms(terms["gradient"], terms["true_gradient"])
        return table

    def _finish(self, table: Table) -> Table:
        """Keeps the metrics that were asked for and have a value."""
        return {
            row: {m: terms[m] for m in self._metrics if m in terms and np.isfinite(terms[m]).all()}
            for row, terms in _with_protocols(table).items()
        }


def interval(terms: Terms) -> list[float]:
    """Returns the percentile bootstrap's 95% interval for the mean, over the images."""
    rng = np.random.default_rng(0)
    means = [rng.choice(terms, len(terms)).mean() for _ in range(RESAMPLES)]
    return np.percentile(means, [2.5, 97.5]).tolist()


def ratio_terms(above: Float[np.ndarray, " images"], below: Float[np.ndarray, " images"]) -> Terms:
    """A ratio of means, to first order. In a mean of ratios, one clear sky outweighs the rest."""
    ratio = above.mean() / below.mean()
    return ratio + (above - ratio * below) / below.mean()


def _with_protocols(table: Table) -> Table:
    """A generator has one output and no ranking, so every protocol is the generators' mean."""
    generators = [terms for row, terms in table.items() if row.startswith("generator_")]
    if not generators:
        return table
    mean = {metric: np.mean([g[metric] for g in generators], axis=0) for metric in generators[0]}
    return dict.fromkeys(PROTOCOLS, mean) | table


def _means(table: Table) -> dict[str, dict[str, float]]:
    return {row: {m: float(terms.mean()) for m, terms in ms.items()} for row, ms in table.items()}
