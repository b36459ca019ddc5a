import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plural_jax import InputError
from plural_jax.inference import crops
from plural_jax.inference.canvas import make_canvas

GREY = np.full((40, 60), 200, np.uint8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 1500), st.integers(1, 1500), st.integers(1, 60), st.integers(1, 200))
def test_each_pixel_of_the_hole_belongs_to_exactly_one_crop(height, width, count, side):
    hole, owners = np.zeros((height, width), bool), np.zeros((height, width), np.uint8)
    for y, x in np.random.default_rng(count).integers(0, hole.shape, (count, 2)):
        hole[y : y + side, x : x + side] = True
    planned = crops.plan_crops(hole, (64, 96))
    assert len(planned) <= crops.MAX_CROPS
    for crop in planned:
        owners[crop.window][crop.box_in_window] += 1
    assert (owners[hole] == 1).all()


def test_a_small_hole_is_seen_at_full_resolution_and_a_large_one_with_context():
    hole = np.zeros((3024, 4032), bool)
    hole[10:60, 2000:2050] = hole[1500:2400, 100:1000] = True
    assert [crop.window for crop in crops.plan_crops(hole, (256, 256))] == [
        (slice(0, 256), slice(1897, 2153)),
        (slice(1050, 2850), slice(0, 1800)),
    ]


@pytest.mark.parametrize("size", [(16, 16), (128, 128), (16, 128)])
def test_resizing_leaves_no_dark_fringe_round_the_hole(size):
    canvas = make_canvas(GREY, box=(21, 11, 17, 13))
    window = crops.window_rgb(canvas, crops.plan_crops(canvas.hole, (64, 64))[0])
    image, hole = crops.network_input(window, canvas.hole, size)
    np.testing.assert_allclose(image[~hole], 200 / 127.5 - 1, atol=1e-5)
    assert hole.mean() == pytest.approx(canvas.hole.mean(), rel=0.3)


def test_boxes_are_clipped_and_dilation_is_round():
    rows, columns = np.indices(GREY.shape)
    clipped = make_canvas(GREY, box=(-5, 30, 10, 99)).hole
    np.testing.assert_array_equal(clipped, (columns < 5) & (rows >= 30))
    disc = make_canvas(GREY, box=(30, 20, 1, 1), dilate=5).hole
    np.testing.assert_array_equal(disc, np.hypot(rows - 20, columns - 30) <= 5)


def test_inverting_comes_before_dilating_and_extending():
    canvas = make_canvas(GREY, box=(10, 10, 20, 20), invert=True, dilate=2, extend=(1, 2, 3, 4))
    expected = np.zeros((46, 64), np.uint8)
    expected[14:30, 13:29] = 200
    np.testing.assert_array_equal(canvas.pixels, expected)
    np.testing.assert_array_equal(canvas.hole, expected == 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "no hole"), ({"box": (0, 0, 60, 40)}, "is full"), ({"extend": 10**6}, "too large")],
)
def test_a_hole_that_cannot_be_filled_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        make_canvas(GREY, **options)
