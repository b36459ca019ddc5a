"""From a config to the one-to-many cGAN and its examples."""

import math
import re

import numpy as np
from ml_collections import ConfigDict

from plural_jax.data import pairs, sources
from plural_jax.data.cache import DecodedCache
from plural_jax.data.panels import open_panels
from plural_jax.data.pipeline import Examples
from plural_jax.data.transforms import Augmentation
from plural_jax.errors import require
from plural_jax.method import Method
from plural_jax.one_to_many.architecture import Architecture
from plural_jax.one_to_many.method import OneToMany
from plural_jax.one_to_many.schemes import LossWeights
from plural_jax.optimiser import Optimiser
from plural_jax.runtime.devices import compute_dtype
from plural_jax.training.validation import source_for

# scikit-image's five photos go much further as crops of many sizes.
_SAMPLES_MIN_CROP = 0.3


def build_method(config: ConfigDict) -> Method:
    return OneToMany(
        Architecture(**config.model),
        config.scheme,
        LossWeights(**config.loss),
        Optimiser(**config.optimiser),
        config.num_steps,
        size=(config.data.height, config.data.width),
        dtype=compute_dtype(config.dtype),
    )


def build_examples(config: ConfigDict, training: bool) -> Examples:
    data, generators = config.data, config.model.generators
    require(0.1 <= data.crop <= 1, "data.crop", data.crop, "from 0.1 to 1")
    require(0 < data.panel_aspect < math.inf, "data.panel_aspect", data.panel_aspect, "positive")
    percent = re.fullmatch(r"(\d+(?:\.\d+)?) ?%", data.validation)
    spec, field, split = source_for(data, training or bool(percent))

    is_samples = spec == sources.SAMPLES
    names = [pairs.PHOTO] if is_samples else pairs.split_names(data.panels)
    names = names or pairs.roles(generators)
    recipes = pairs.plan(generators, names, data.derive)
    panels = open_panels(
        spec, field, split, names, pairs.split_names(data.parts), data.panel_aspect
    )
    indices = np.arange(len(panels))
    if percent:
        held = _evenly_spaced(len(panels), float(percent[1]))
        indices = np.delete(indices, held) if training else held

    view = Augmentation(data.height, data.width, stretch=True)
    if training:
        least = min(data.crop, _SAMPLES_MIN_CROP) if is_samples else data.crop
        view = Augmentation(data.height, data.width, True, least, data.crop, data.flip)
    cache = DecodedCache(data.cache_megabytes / max(data.workers, 1) if training else 0)
    return pairs.Pairs(panels, indices.tolist(), recipes, view, cache)


def _evenly_spaced(count: int, percent: float) -> np.ndarray:
    chosen = math.ceil(count * percent / 100)
    expected = f"a share of the {count} samples that leaves some on each side"
    require(0 < chosen < count, "data.validation", f"{percent:g}%", expected)
    return np.arange(chosen) * count // chosen
