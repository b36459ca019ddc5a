"""Turns the network's outputs into the hole's pixels, at the photo's own size and depth."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from jaxtyping import Shaped

from plural_jax.data import photos
from plural_jax.data.mask_files import Hole
from plural_jax.inference.completions import Task, thread_pool
from plural_jax.inference.crops import Crop, Rgb, network_input, resize, window_rgb
from plural_jax.inference.seams import remove_seam
from plural_jax.inference.sharpness import finest_detail

Fill = Shaped[np.ndarray, "pixels colours"]


def finish_fills(
    task: Task,
    crop: Crop,
    small_hole: Hole,
    outputs: Iterable[Rgb],
    seeds: list[int],
    hint: Rgb | None,
) -> list[Fill]:
    """Returns the pixels of `crop`'s hole, in reading order, for each output in [-1, 1].

    A `hint` is added to each output before the texture stage, to lead it to an earlier result.
    """
    colours, _ = photos.split_alpha(task.canvas.pixels)
    hole = task.canvas.hole[crop.window]
    own = np.zeros_like(hole)
    own[crop.box_in_window] = task.canvas.hole[crop.box]
    places = np.flatnonzero(own)

    if task.blend:
        from plural_jax.inference.texture import Texturer  # Numba is slow to import.

        texturer = Texturer(window_rgb(task.canvas, crop), hole)
    enlargement = math.sqrt(hole.size / small_hole.size)

    def finish(output: Rgb, seed: int) -> Fill:
        image = output * 0.5 + 0.5
        if task.blend:
            remove_seam(image, small_hole)
            sharp_to = finest_detail(image, small_hole) * enlargement
            image = texturer.paint(image if hint is None else image + hint, sharp_to, seed)
        else:
            image = resize(image, hole.shape, cv2.INTER_CUBIC)
        fill = image.reshape(-1, 3).take(places, axis=0)
        if colours.shape[2] == 1:
            fill = fill.mean(axis=1, keepdims=True)
        return photos.from_unit(fill, colours.dtype)

    with thread_pool(hole.size) as pool:
        return list(pool.map(finish, outputs, seeds))


def texture_added(task: Task, crop: Crop, output: Rgb, fill: Fill) -> Rgb:
    """Returns what the texture stage changed in `output` to make `fill`, at the network's size."""
    window = window_rgb(task.canvas, crop)
    _, small_hole = network_input(window, task.canvas.hole[crop.window], output.shape[:2])
    before = output * 0.5 + 0.5
    remove_seam(before, small_hole)
    window[crop.box_in_window][task.canvas.hole[crop.box]] = photos.to_unit(fill)
    unfilled = task.canvas.hole[crop.window].copy()
    unfilled[crop.box_in_window] = False
    after, elsewhere = network_input(window, unfilled, output.shape[:2])
    return (after * 0.5 + 0.5 - before) * (small_hole & ~elsewhere)[..., None]


def fade_texture(raw: list[Fill], finished: list[Fill]) -> list[Fill]:
    """Carries texture round a loop of `raw` fills, whose evenly spaced stops are `finished`.

    Textured one by one, the frames would flicker.
    """
    steps = len(raw) // len(finished)
    added = [
        photos.to_unit(a) - photos.to_unit(b) for a, b in zip(finished, raw[::steps], strict=True)
    ]
    frames = []
    for number, fill in enumerate(raw):
        stop, step = divmod(number, steps)
        share = math.sin(math.pi / 2 * step / steps) ** 2
        texture = (1 - share) * added[stop] + share * added[(stop + 1) % len(added)]
        frames.append(photos.from_unit(photos.to_unit(fill) + texture, fill.dtype))
    return frames
