"""From a config to PICNet and its examples."""

from ml_collections import ConfigDict

from plural_jax.data import sources
from plural_jax.data.cache import DecodedCache
from plural_jax.data.masked_photos import FILES, MaskedPhotos, MaskMix
from plural_jax.data.pipeline import Examples, check_readable
from plural_jax.data.transforms import Augmentation
from plural_jax.errors import require
from plural_jax.method import Method
from plural_jax.optimiser import Optimiser
from plural_jax.picnet.architecture import Architecture
from plural_jax.picnet.loss_weights import LossWeights
from plural_jax.picnet.method import PicNet
from plural_jax.runtime.devices import compute_dtype
from plural_jax.training.validation import source_for

# Five photos go much further as crops of many sizes.
_SAMPLES_MIN_SCALE = 0.25


def build_method(config: ConfigDict) -> Method:
    for name in ("height", "width"):
        side = config.data[name]
        require(side >= 64 and side % 32 == 0, f"data.{name}", side, "a multiple of 32 from 64 up")
    require(0 <= config.average_decay < 1, "average_decay", config.average_decay, "in [0, 1)")
    return PicNet(
        Architecture(**config.model),
        LossWeights(**config.loss),
        Optimiser(**config.optimiser),
        config.num_steps,
        size=(config.data.height, config.data.width),
        dtype=compute_dtype(config.dtype),
        average_decay=config.average_decay,
    )


def build_examples(config: ConfigDict, training: bool) -> Examples:
    data = config.data
    spec, field, split = source_for(data, training)
    usual_scale = _SAMPLES_MIN_SCALE if spec == sources.SAMPLES else 1
    view = Augmentation(
        data.height,
        data.width,
        stretch=data.stretch,
        min_scale=data.min_scale or min(usual_scale, data.max_scale),
        max_scale=data.max_scale,
        flip=data.flip,
        max_rotation=data.max_rotation,
    )
    cache = DecodedCache(data.cache_megabytes / max(data.workers, 1) if training else 0)
    holes = _mask_mix(data, cache)
    return MaskedPhotos(sources.open_source(spec, field, split), view, training, holes, cache)


def _mask_mix(data: ConfigDict, cache: DecodedCache) -> MaskMix:
    field, weights = "data.mask_folder", data.masks.to_dict()
    files = sources.open_source(data.mask_folder, field) if data.mask_folder else []
    mix = MaskMix(weights, files, (data.height, data.width), cache)
    if data.mask_folder:
        require(weights[FILES] > 0, "data.masks.files", weights[FILES], f"positive with {field}")
        check_readable(len(files), mix.read_file, field)
    return mix
