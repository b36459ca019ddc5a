"""What the page can ask for. Every picture has an address, `/api/pictures/<token>/<index>`."""

import threading
from typing import Any

import cv2
import flask
import numpy as np
from jaxtyping import Bool

from plural_jax.data.photos import encode_png, read_photo, split_alpha
from plural_jax.errors import InputError, require
from plural_jax.studio import previews
from plural_jax.studio.store import Pictures, Store

KEEP = 8
SAMPLE_COUNTS = (16, 50, 200)
_PICTURE = "/pictures/<token>/<int:index>"


def paints(model: object) -> bool:
    """Tells a completion model from a one-to-many one."""
    return hasattr(model, "complete")


def warm_up(model: Any) -> None:
    """Compiles everything, so that the first stroke is as quick as the rest."""
    height, width = model.size
    # Larger than the model, so that blending has texture to add, and compiles too.
    photo = np.random.default_rng(0).integers(0, 256, (3 * height, 3 * width, 3), np.uint8)
    if paints(model):
        model.complete(photo, box=(width, height, width, height), samples=1)
    else:
        model.translate(photo)


def routes(model: Any, store: Store) -> flask.Blueprint:
    api = flask.Blueprint("api", __name__)
    one_at_a_time = threading.Lock()  # The model already uses every core.

    def offer(pictures: Pictures) -> dict[str, Any]:
        token = store.add(pictures)
        return {
            "results": [
                {
                    "url": _address(token, index),
                    "thumbnail": previews.thumbnail(pictures.photo(index), pictures.window),
                }
                for index in range(len(pictures.images))
            ]
        }

    @api.post("/photos")
    def open_photo() -> dict[str, Any]:
        photo = read_photo(flask.request.get_data(), "it")
        token = store.add(Pictures([photo.pixels], photo.icc_profile, photo.pixels.nbytes))
        height, width = photo.pixels.shape[:2]
        return {"url": _address(token, 0), "width": width, "height": height}

    @api.get(f"{_PICTURE}/view")
    def view(token: str, index: int) -> flask.Response:
        data, media_type = previews.view(store.get(token, index).photo(index))
        return flask.Response(data, mimetype=media_type)

    @api.get(f"{_PICTURE}/png")
    def png(token: str, index: int) -> flask.Response:
        photo = store.get(token, index).photo(index)
        return flask.Response(encode_png(photo.pixels, photo.icc_profile), mimetype="image/png")

    def complete(token: str, index: int) -> dict[str, Any]:
        photo = store.get(token, index).photo(index)
        hole = _hole(*photo.pixels.shape[:2])
        with one_at_a_time:
            fills = model.complete(photo, hole, **_sampling())
        return offer(Pictures(fills, photo.icc_profile, fills.nbytes, previews.around(hole)))

    def more(token: str, index: int) -> dict[str, Any]:
        like = store.get(token, index)
        if isinstance(like.images, list):
            raise InputError("only a completion can be varied")
        with one_at_a_time:
            fills = model.more_like(like.images, index, _number("variety", 0.0, 1.0), **_sampling())
        return offer(Pictures(fills, like.icc_profile, fills.nbytes, like.window))

    def translate(token: str, index: int) -> dict[str, Any]:
        photo = store.get(token, index).photo(index)
        with one_at_a_time:
            outputs = list(model.translate(photo, seed=_seed()))
        return offer(Pictures(outputs, None, sum(output.nbytes for output in outputs)))

    for action in [complete, more] if paints(model) else [translate]:
        api.post(f"{_PICTURE}/{action.__name__}")(action)
    return api


def _address(token: str, index: int) -> str:
    return f"/api/pictures/{token}/{index}"


def _number(name: str, low: Any, high: Any) -> Any:
    """Reads a query parameter of the same type as its limits."""
    value = flask.request.args.get(name, type=type(low))
    holds = value is not None and low <= value <= high
    require(holds, name, flask.request.args.get(name), f"from {low} to {high}")
    return value


def _seed() -> int:
    return _number("seed", 0, 2**31 - 1)


def _sampling() -> dict[str, int]:
    return {"samples": _number("samples", 1, max(SAMPLE_COUNTS)), "keep": KEEP, "seed": _seed()}


def _hole(photo_height: int, photo_width: int) -> Bool[np.ndarray, "h w"]:
    """Reads the request's hole: a PNG, opaque where painted, stretched over a box of the photo."""
    x, y = _number("x", 0, photo_width - 1), _number("y", 0, photo_height - 1)
    width, height = _number("width", 1, photo_width - x), _number("height", 1, photo_height - y)
    _, alpha = split_alpha(read_photo(flask.request.get_data(), "the mask").pixels)
    if alpha is None:
        raise InputError("the mask must be transparent outside the hole")
    hole = np.zeros((photo_height, photo_width), bool)
    hole[y : y + height, x : x + width] = cv2.resize(alpha, (width, height)) >= 128
    return hole
