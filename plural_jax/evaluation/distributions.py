"""IS, FID and KID, over features that wait on disk.

Each returns one term for each image: the terms' mean is the figure, and a term's distance from
that mean is the image's first-order influence on it. Bootstrapping the terms therefore gives an
interval for the price of one evaluation, and without the bias that repeated images cause.
"""

import math
import pathlib
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float
from scipy import special

Terms = Float[np.ndarray, " images"]
Matrix = Float[np.ndarray, "_rows _columns"]

BLOCK = 1000
IS_SPLITS = 10


class FeatureFile:
    """One vector for each of `count` images, read back in blocks."""

    def __init__(self, path: pathlib.Path, count: int) -> None:
        self.count = count
        self._path = path
        path.touch()

    def write(self, place: int, vector: Float[np.ndarray, " width"]) -> None:
        data = vector.astype(np.float32).tobytes()
        with self._path.open("r+b") as file:
            file.seek(place * len(data))
            file.write(data)

    def blocks(self, parts: int | None = None) -> Iterator[Matrix]:
        """Yields `parts` blocks of nearly equal size; by default, none is larger than BLOCK."""
        width = self._path.stat().st_size // (4 * self.count)
        with self._path.open("rb") as file:
            for places in np.array_split(range(self.count), parts or math.ceil(self.count / BLOCK)):
                block = np.fromfile(file, np.float32, len(places) * width)
                yield block.reshape(-1, width).astype(np.float64)


def inception_score(probabilities: FeatureFile) -> Terms:
    """Salimans et al. (2016). A split of few images caps the score, so small sets get fewer."""
    terms = []
    for p in probabilities.blocks(min(max(probabilities.count // BLOCK, 1), IS_SPLITS)):
        divergence = special.rel_entr(p, p.mean(axis=0)).sum(axis=1)
        terms.append(np.exp(divergence.mean()) * (1 + divergence - divergence.mean()))
    return np.concatenate(terms)


def kernel_distance(true: FeatureFile, false: FeatureFile) -> Terms:
    """Bińkowski et al. (2018), as the mean U-statistic of disjoint blocks.

    An image is never compared with its own truth: the two share most of their pixels, which would
    drag the estimate below zero.
    """

    def kernel(a: Matrix, b: Matrix) -> Matrix:
        return (a @ b.T / a.shape[1] + 1) ** 3

    terms = []
    for x, y in zip(true.blocks(), false.blocks(), strict=True):
        cross = kernel(x, y)
        pairs = kernel(x, x) + kernel(y, y) - cross - cross.T
        means = (pairs.sum(axis=1) - pairs.diagonal()) / (len(x) - 1)
        terms.append(2 * means - means.mean())  # an image is on both sides of its pairs
    return np.concatenate(terms)


def frechet_distance(true: FeatureFile, false: FeatureFile) -> Terms:
    """Heusel et al. (2017).

    With scatter matrices RxᵀRx and RyᵀRy, the trace of their product's square root is the sum of
    the singular values of RxRyᵀ. That stays exact with fewer images than features.
    """
    (mean_x, root_x), (mean_y, root_y) = _moments(true), _moments(false)
    left, values, right = np.linalg.svd(root_x @ root_y.T)
    kept = values > 1e-12 * values[0]
    # Squared, an image's projection is its part of that sum.
    project_x = root_y.T @ right[kept].T / np.sqrt(values[kept])
    project_y = root_x.T @ left[:, kept] / np.sqrt(values[kept])
    shift = mean_x - mean_y
    terms = []
    for x, y in zip(true.blocks(), false.blocks(), strict=True):
        x, y = x - mean_x, y - mean_y
        trace = _squares(x) + _squares(y) - _squares(x @ project_x) - _squares(y @ project_y)
        terms.append(shift @ shift + 2 * (x - y) @ shift + trace * true.count / (true.count - 1))
    return np.concatenate(terms)


def _squares(rows: Matrix) -> Float[np.ndarray, " _rows"]:
    return np.einsum("ij,ij->i", rows, rows)


def _moments(features: FeatureFile) -> tuple[Float[np.ndarray, " width"], Matrix]:
    """Returns the mean, and a triangular root of the scatter about it."""
    mean = np.sum([block.sum(axis=0) for block in features.blocks()], axis=0) / features.count
    root: Matrix = np.empty((0, len(mean)))
    for block in features.blocks():
        root = np.asarray(np.linalg.qr(np.vstack([root, block - mean]), mode="r"))
    return mean, root
