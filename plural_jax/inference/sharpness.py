"""Measures how fine a network's fill is, so that the texture stage replaces only its blur."""

import math

import cv2
import numpy as np

from plural_jax.data.mask_files import Hole
from plural_jax.inference.canvas import distance_inside
from plural_jax.inference.crops import Rgb

_OCTAVES = 4
# The hole's contrast in an octave, over its surroundings', that counts as detail.
_LEAST_CONTRAST = 0.5
# An octave this much stronger than the next coarser one is a checkerboard or stripes.
_MOST_RISE = 1.5


def finest_detail(image: Rgb, hole: Hole) -> float:
    """Returns the size in pixels down to which the hole is as detailed as what surrounds it."""
    ratios = contrast_ratios(image, hole)
    finest, coarser = math.inf, math.inf
    for octave, ratio in reversed(list(enumerate(ratios))):
        if not _LEAST_CONTRAST <= ratio <= _MOST_RISE * coarser:
            break
        finest, coarser = 2.0**octave, ratio
    return finest


def contrast_ratios(image: Rgb, hole: Hole) -> list[float]:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    depth, distance = distance_inside(hole), distance_inside(~hole)
    ratios = []
    for octave in range(_OCTAVES):
        smoother = cv2.GaussianBlur(grey, (0, 0), 0.8 * 2**octave)
        detail, grey = np.abs(grey - smoother), smoother
        # Clear of the edge, where the blur mixes the two sides.
        margin = 2 * 2**octave
        inside, around = depth > margin, (distance > margin) & (distance < margin + 24)
        if not inside.any() or not around.any():
            break
        ratios.append(float(detail[inside].mean() / (detail[around].mean() + 1e-4)))
    return ratios
