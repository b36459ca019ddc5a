import io

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from plural_jax import InputError
from plural_jax.data.mask_files import read_mask

PHOTO = np.ascontiguousarray(skimage.data.astronaut()[:256:2, :384:2])
HOLE = np.zeros(PHOTO.shape[:2], bool)
HOLE[30:75, 51:140] = True
WHITE = HOLE.astype(np.uint8) * 255


def saved(pixels, format="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def layer(colour, alpha):
    return np.dstack([np.broadcast_to(np.uint8(colour), PHOTO.shape), alpha])


def painted(colour):
    return np.where(HOLE[..., None], np.uint8(colour), PHOTO)


MASKS = {
    "bool": HOLE,
    "floats": HOLE.astype(float),
    "floats to 255": WHITE.astype(np.float32),
    "integers": HOLE.astype(int)[..., None],
    "1-bit": saved(HOLE),
    "0 and 1": saved(HOLE.astype(np.uint8)),
    "a label": saved(HOLE.astype(np.uint8) * 15),
    "16-bit": saved(HOLE.astype(np.uint16) * 65535),
    "JPEG noise": saved(WHITE, "JPEG", quality=40),
    "dull": saved(WHITE // 2 + 16),
    "blue on black": saved(np.dstack([0 * WHITE, 0 * WHITE, WHITE])),
    "opaque RGBA": saved(np.dstack([WHITE] * 3 + [WHITE | 255])),
    "black stroke": saved(layer((0, 0, 0), WHITE)),
    "white stroke": saved(layer((255, 255, 255), WHITE)),
    "faint red stroke": saved(layer((255, 0, 0), WHITE // 3)),
    "rainbow stroke": saved(layer(np.random.default_rng(0).integers(0, 256, (192, 3)), WHITE)),
    "lossy stroke": saved(layer((200, 30, 90), WHITE), "WEBP", quality=30),
    "erased copy": saved(np.dstack([PHOTO, ~WHITE])),
    "erased grey copy": saved(np.dstack([PHOTO[..., 0] & ~WHITE, ~WHITE])),
    "erased flat sheet": saved(layer((0, 0, 0), ~WHITE)),
    "copy erased to white": saved(painted((255, 255, 255))),
    "copy painted green": saved(painted((0, 255, 0))),
}


@pytest.mark.parametrize("kind", MASKS)
def test_every_kind_of_mask_marks_the_same_hole(kind):
    hole = read_mask(MASKS[kind], HOLE.shape, photo=PHOTO)
    np.testing.assert_array_equal(hole, HOLE, strict=True)


@pytest.mark.parametrize("blur", [2, 8])
@pytest.mark.parametrize("as_layer", [False, True])
def test_a_soft_edge_is_cut_halfway(blur, as_layer):
    soft = cv2.GaussianBlur(WHITE, (0, 0), blur)
    hole = read_mask(layer((0, 0, 255), soft) if as_layer else soft, photo=PHOTO)
    assert hole[soft > 129].all()
    assert not hole[soft < 125].any()


def test_which_side_is_the_hole_does_not_depend_on_which_is_larger():
    most = np.zeros_like(WHITE)
    most[:, :150] = 255
    np.testing.assert_array_equal(read_mask(layer((255, 0, 0), most)), most > 0)
    np.testing.assert_array_equal(read_mask(np.dstack([PHOTO, ~most])), most > 0)


def test_a_cut_out_subject_is_kept_and_the_rest_is_the_hole():
    np.testing.assert_array_equal(read_mask(np.dstack([PHOTO, WHITE]), photo=PHOTO), ~HOLE)


def test_a_grey_mask_is_no_copy_of_a_photo_whose_hole_is_that_grey():
    np.testing.assert_array_equal(read_mask(WHITE // 2, photo=painted([127] * 3)), HOLE)


def test_a_mask_of_the_same_shape_is_scaled_and_loses_no_thin_line():
    np.testing.assert_array_equal(read_mask(HOLE, (256, 384)), HOLE.repeat(2, 0).repeat(2, 1))
    line = np.zeros((3024, 4032), bool)
    line[1001] = True
    assert read_mask(line, (188, 251)).any(axis=0).all()


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (WHITE.T, "128×192 and the photo, upright, is 192×128: their aspect ratios differ"),
        (WHITE & 0, "is empty"),
        (np.random.default_rng(0).integers(0, 4, HOLE.shape, np.uint8), "is empty"),
        (layer((255, 255, 255), WHITE & 0), "is empty"),
        (PHOTO, "is empty"),
        (WHITE | 255, "is full"),
        (np.ones(HOLE.shape), "is full"),
        (PHOTO[::-1, ::-1], "looks like a photo"),
    ],
)
def test_a_useless_mask_is_explained(mask, message):
    with pytest.raises(InputError, match=message):
        read_mask(mask, HOLE.shape, photo=PHOTO)
