"""Completes photos of any size with a PICNet model."""

import copy
import dataclasses
import math
import numbers
import zlib
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from etils import epath
from jaxtyping import Float

from plural_jax.data import photos
from plural_jax.data.mask_files import Hole
from plural_jax.errors import InputError, require
from plural_jax.inference import pictures
from plural_jax.inference.blending import fade_texture, finish_fills, texture_added
from plural_jax.inference.canvas import Boxes, Margins, distance_inside, make_canvas, require_count
from plural_jax.inference.completions import Completions, Task
from plural_jax.inference.crops import Crop, Rgb, network_input, plan_crops, window_rgb
from plural_jax.inference.files import Inputs
from plural_jax.inference.model_file import ModelFile
from plural_jax.inference.sampler import Sampler
from plural_jax.picnet.architecture import Architecture

Noise = Float[np.ndarray, "n *latent"]
# Takes a crop's number and the places of its next draws, and returns their noise.
NoiseSource = Callable[[int, range], Noise]

# Samples drawn at a time; only the best so far are held.
_BATCH = 240


class _Sample(NamedTuple):
    score: float
    drawn: int
    noise: Float[np.ndarray, "*latent"]
    image: Rgb


class Completer:
    """A PICNet model. `plural_jax.load()` makes one."""

    def __init__(self, model: ModelFile) -> None:
        self.size = model.size
        self.sampler = Sampler(Architecture(**model.architecture), model.weights)

    def complete(
        self,
        image: photos.ImageSource | photos.Photo,
        mask: photos.ImageSource | None = None,
        samples: int = 50,
        keep: int = 10,
        seed: int = 0,
        blend: bool = True,
        *,
        temperature: float = 1.0,
        box: Boxes | None = None,
        extend: Margins = 0,
        dilate: int = 0,
        invert: bool = False,
    ) -> Completions:
        """Draws `samples` completions, and returns the `keep` that the discriminator likes best.

        Args:
            image: a path, a file's bytes, a PIL image or an array.
            mask: the same; white is the hole.
            blend: remove the seam and add the photo's own texture. Otherwise paste the raw fill.
            temperature: scales the latent noise; 0 is the prior's mean.
            box: a hole as (x, y, width, height), or a list of them.
            extend: pixels to add on every side, or (left, top, right, bottom).
            dilate: pixels to widen the hole by.
            invert: fill what the mask and boxes do not mark.
        """
        check_sampling(samples, keep, seed, temperature)
        canvas = make_canvas(image, mask, box=box, extend=extend, dilate=dilate, invert=invert)
        # A PIL image remembers the file that it was opened from.
        sources = [getattr(source, "filename", None) or source for source in (image, mask)]
        stem = epath.Path(photos.describe(sources[0], "completion")).stem
        crops = plan_crops(canvas.hole, self.size)
        task = Task(canvas, crops, blend, temperature, stem, Inputs(sources))
        return self._draw(task, self._fresh_noise(task, temperature, [seed]), samples, keep)

    def more_like(
        self,
        completions: Completions,
        index: int = 0,
        variety: float = 0.5,
        samples: int = 50,
        keep: int = 10,
        seed: int = 0,
    ) -> Completions:
        """Samples near `completions[index]`: `variety` 0 repeats it, and 1 forgets it."""
        check_sampling(samples, keep, seed)
        require(_is_within(variety, 0, 1), "variety", variety, "from 0 to 1")
        task, chosen = completions.task, _noise_of(completions, index)
        if variety == 0:
            return completions.take([index] * min(samples, keep))
        # Seeded by the choice too, or the draws would be those that `complete` has already made.
        fresh = self._fresh_noise(task, task.temperature or 1.0, [seed, _checksum(chosen)])

        def nearby(crop: int, places: range) -> Noise:
            # The squares of the two factors sum to 1, so the mixture is still a draw of the prior.
            return math.sqrt(1 - variety**2) * chosen[None, crop] + variety * fresh(crop, places)

        # The texture stage decides much of what is seen, so it too must start near the choice.
        hints = []
        for crop, noise, fills in zip(task.crops, chosen, completions.fills, strict=True):
            (output,), _ = self.sampler.draw(*self._input(task, crop), noise[None])
            hints.append((1 - variety) * texture_added(task, crop, output, fills[index]))
        return self._draw(task, nearby, samples, keep, hints)

    def walk(self, completions: Completions, steps: int = 12) -> pictures.Walk:
        """Walks from each completion's latent to the next one's in `steps` frames, and back."""
        require_count("steps", steps, 1)
        if len(completions) < 2:
            raise InputError("a walk needs at least two completions")
        stops = completions.noise
        # Quarter circles keep the noise's length; along a straight line it would shrink midway.
        angles = [math.pi / 2 * step / steps for step in range(steps)]
        path = np.stack(
            [
                math.cos(angle) * start + math.sin(angle) * end
                for start, end in zip(stops, np.roll(stops, -1, axis=0), strict=True)
                for angle in angles
            ]
        )
        task = dataclasses.replace(completions.task, blend=False)
        raw = self._draw(task, lambda crop, at: path[at, crop], len(path), keep=None)
        fills = list(map(fade_texture, raw.fills, completions.fills))
        return pictures.Walk(dataclasses.replace(raw, fills=fills), task.inputs)

    def attention(
        self, completions: Completions, at: tuple[int, int] | None = None, index: int = 0
    ) -> pictures.Attention:
        """Shows where the pixel `at` (x, y) looks; by default, the deepest one in the hole."""
        task, noise = completions.task, _noise_of(completions, index)
        x, y = cv2.minMaxLoc(distance_inside(completions.hole))[3] if at is None else at
        require_count("x", x, 0)
        require_count("y", y, 0)
        if not completions.hole[y : y + 1, x : x + 1].any():
            raise InputError(f"the pixel x={x}, y={y} is not in the hole")
        number, crop = next((n, crop) for n, crop in enumerate(task.crops) if crop.holds(y, x))
        hole = completions.hole[crop.window]
        y, x = y - crop.window[0].start, x - crop.window[1].start
        weights = self.sampler.attention(
            *self._input(task, crop),
            noise[number],
            y * self.size[0] // hole.shape[0],
            x * self.size[1] // hole.shape[1],
        )
        picture = pictures.show_attention(completions[index][crop.window], hole, weights, x, y)
        return pictures.Attention(weights, crop.window, picture, task.inputs)

    def _input(self, task: Task, crop: Crop) -> tuple[Rgb, Hole]:
        window = window_rgb(task.canvas, crop)
        return network_input(window, task.canvas.hole[crop.window], self.size)

    def _fresh_noise(self, task: Task, scale: float, entropy: list[int]) -> NoiseSource:
        shape = self.sampler.noise_shape(*self.size)
        streams = np.random.default_rng(entropy).spawn(len(task.crops))
        return lambda crop, places: (
            float(scale) * streams[crop].standard_normal((len(places), *shape), np.float32)
        )

    def _draw(
        self,
        task: Task,
        source: NoiseSource,
        samples: int,
        keep: int | None,
        hints: list[Rgb] | None = None,
    ) -> Completions:
        """Ranks each crop alone and joins best with best; with no `keep`, ranks nothing."""
        ranked, fills = [], []
        for number, crop in enumerate(task.crops):
            image, small_hole = self._input(task, crop)
            best: list[_Sample] = []
            for start in range(0, samples, _BATCH):
                # Copies, so that a survivor does not keep its whole batch alive.
                best = copy.deepcopy(best)
                noise = source(number, range(start, min(start + _BATCH, samples)))
                outputs, scores = self.sampler.draw(image, small_hole, noise)
                best += map(_Sample, scores, range(start, samples), noise, outputs)
                if keep:
                    best = sorted(best, key=lambda sample: -sample.score)[:keep]
            *columns, images = zip(*best, strict=True)
            # Seeded by its latent, a sample's texture does not depend on which others are kept.
            seeds = [_checksum(sample.noise) for sample in best]
            hint = hints[number] if hints else None
            fills.append(finish_fills(task, crop, small_hole, images, seeds, hint))
            ranked.append(columns)
        scores, drawn, noise = (np.stack(column, axis=1) for column in zip(*ranked, strict=True))
        areas = [len(fill[0]) for fill in fills]
        return Completions(
            task, np.average(scores, axis=1, weights=areas), drawn[:, 0], noise, fills
        )

    def __repr__(self) -> str:
        return f"<PICNet model of {self.size[1]}×{self.size[0]}>"


def check_sampling(samples: int, keep: int, seed: int, temperature: float = 1.0) -> None:
    require_count("samples", samples, 1)
    require_count("keep", keep, 1)
    require_count("seed", seed, 0)
    require(_is_within(temperature, 0, 100), "temperature", temperature, "from 0 to 100")


def _is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, numbers.Real) and low <= float(value) <= high


def _noise_of(completions: Completions, index: int) -> Noise:
    count = len(completions)
    holds = isinstance(index, numbers.Integral) and -count <= index < count
    require(holds, "index", index, f"from 0 to {count - 1}")
    return completions.noise[index]


def _checksum(noise: Noise) -> int:
    return zlib.crc32((noise + 0).tobytes())  # Adding zero turns -0.0 into 0.0.
