import io

import numpy as np
import pytest
import skimage.data
from PIL import Image

from plural_jax import InputError
from plural_jax.inference.translator import Translator
from tests.tiny_translator import model_file

PHOTO = skimage.data.astronaut()[::4, ::4]


@pytest.fixture(scope="module")
def model():
    return Translator(model_file())


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (37, 101)])
def test_each_generator_answers_at_the_images_own_size(model, size, native):
    outputs = model.translate(PHOTO[: size[0], : size[1]], native=native)
    assert [(image.shape, image.dtype) for image in outputs] == [((*size, 3), np.uint8)] * 2
    assert (outputs[0] != outputs[1]).any()


def test_native_runs_unresampled_and_equals_the_default_at_the_training_size(model):
    small, large = PHOTO[:32, :32], PHOTO[:37, :101]
    np.testing.assert_array_equal(model.translate(small, native=True), model.translate(small))
    native, resized = (np.array(model.translate(large, native=n), int) for n in (True, False))
    assert np.abs(np.diff(native, axis=2)).mean() > 2 * np.abs(np.diff(resized, axis=2)).mean()


def test_dropout_is_seeded_and_can_be_turned_off(model):
    def same(first, second):
        return np.array_equal(model.translate(PHOTO, **first), model.translate(PHOTO, **second))

    assert same({"seed": 2**70}, {"seed": 2**70})
    assert not same({"seed": 0}, {"seed": 2**32})
    assert same({"seed": 0, "dropout": False}, {"seed": 1, "dropout": False})
    with pytest.raises(InputError, match="seed"):
        model.translate(PHOTO, seed=-1)


def test_an_image_gives_the_same_pictures_however_it_is_saved(model):
    grey, exif = PHOTO[:50, :, 0], Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(grey)).save(turned := io.BytesIO(), "png", exif=exif)
    ink_on_clear = np.dstack([0 * grey, 255 - grey])
    expected = model.translate(np.dstack([grey] * 3))
    for form in (Image.fromarray(grey), grey * np.uint16(257), turned.getvalue(), ink_on_clear):
        np.testing.assert_array_equal(model.translate(form), expected)


def test_native_refuses_an_image_past_its_limit(model):
    with pytest.raises(InputError, match=r"4097×4096.*limit is 16\.8 million"):
        model.translate(np.zeros((4096, 4097), np.uint8), native=True)


def test_the_result_shows_itself_in_a_notebook(model):
    assert Image.open(io.BytesIO(model.translate(PHOTO)._repr_png_())).width > 3 * 128
