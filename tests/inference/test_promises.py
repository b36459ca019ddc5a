"""Visible pixels never change, and hidden ones never matter, at any size, depth and hole."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from plural_jax.data import photos


@st.composite
def cases(draw):
    """Returns a photo, its twin that differs only under the mask, the mask, and options."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    sides = st.one_of(st.integers(2, 300), st.sampled_from([17, 31, 64]))
    size = draw(sides), draw(sides)
    channels = draw(st.sampled_from([(), (2,), (3,), (4,)]))
    dtype = draw(st.sampled_from([np.uint8, np.uint16, np.float32]))
    photo, other = photos.from_unit(rng.random((2, *size, *channels)), dtype)
    hole = rng.random(size) < draw(st.sampled_from([0, 0, 0.001, 0.6]))
    for _ in range(draw(st.integers(1, 4))):
        (y, x), (height, width) = rng.integers(0, size), rng.integers(1, size)
        hole[y : y + height, x : x + width] = True
    hole[0, 0], hole[-1, -1] = False, hole[-1, -1] or hole.sum() == hole[0, 0]
    twin = photo.copy()
    photos.split_alpha(twin)[0][hole] = photos.split_alpha(other)[0][hole]
    return photo, twin, hole, {"samples": 2, "blend": draw(st.booleans())}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(cases())
def test_visible_pixels_and_alpha_are_identical(model, case):
    photo, _, hole, options = case
    untouched = photo.copy()
    completions = model.complete(photo, hole, **options)
    for result in completions:
        np.testing.assert_array_equal(result[~hole], untouched[~hole], strict=True)
        np.testing.assert_array_equal(photos.split_alpha(result)[1], photos.split_alpha(photo)[1])
        assert np.isfinite(result).all()
    np.testing.assert_array_equal(photo, untouched)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(cases())
def test_hidden_pixels_have_no_effect(model, case):
    photo, twin, hole, options = case
    first, second = (model.complete(image, hole, **options) for image in (photo, twin))
    np.testing.assert_array_equal(list(first), list(second))
    np.testing.assert_array_equal(first.scores, second.scores)
    np.testing.assert_array_equal(first.sheet(), second.sheet())
