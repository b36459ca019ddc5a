"""A tiny PICNet as a model file, and a photo to complete with it."""

import dataclasses

import numpy as np
import skimage.data

from plural_jax.inference.model_file import ModelFile, write_model_file
from tests.tiny import picnet_weights

SIZE = (64, 64)
PHOTO = np.ascontiguousarray(skimage.data.astronaut()[:400:4, ::4])
HOLE = np.zeros(PHOTO.shape[:2], bool)
HOLE[30:70, 45:90] = True


def model_file():
    architecture, weights = picnet_weights()
    return ModelFile("picnet", dataclasses.asdict(architecture), SIZE, weights)


def write(folder):
    write_model_file(folder / "tiny.safetensors", model_file())
    return folder / "tiny.safetensors"
