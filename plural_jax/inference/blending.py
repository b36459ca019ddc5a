"""Turns the network's outputs into the hole's pixels, at the photo's own size and depth."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from jaxtyping import Shaped

from plural_jax.data import photos
from plural_jax.data.mask_files import Hole
from plural_jax.inference.completions import Task, thread_pool
from plural_jax.inference.crops import Crop, Rgb, resize
from plural_jax.inference.seams import remove_seam
from plural_jax.inference.sharpness import finest_detail

Fill = Shaped[np.ndarray, "pixels colours"]


def finish_fills(
    task: Task, crop: Crop, window: Rgb, small_hole: Hole, outputs: Iterable[Rgb], seeds: list[int]
) -> list[Fill]:
    """Returns the pixels of `crop`'s hole, in reading order, for each output in [-1, 1]."""
    colours, _ = photos.split_alpha(task.canvas.pixels)
    hole = task.canvas.hole[crop.window]
    own = np.zeros_like(hole)
    own[crop.box_in_window] = task.canvas.hole[crop.box]
    places = np.flatnonzero(own)

    if task.blend:
        from plural_jax.inference.texture import Texturer  # Numba is slow to import.

        texturer = Texturer(window, hole)
    enlargement = math.sqrt(hole.size / small_hole.size)

    def finish(output: Rgb, seed: int) -> Fill:
        image = output * 0.5 + 0.5
        if task.blend:
            remove_seam(image, small_hole)
            image = texturer.paint(image, finest_detail(image, small_hole) * enlargement, seed)
        else:
            image = resize(image, hole.shape, cv2.INTER_CUBIC)
        fill = image.reshape(-1, 3).take(places, axis=0)
        if colours.shape[2] == 1:
            fill = fill.mean(axis=1, keepdims=True)
        return photos.from_unit(fill, colours.dtype)

    with thread_pool(hole.size) as pool:
        return list(pool.map(finish, outputs, seeds))
