"""The page, and what guards every request."""

import pathlib
from importlib import resources
from typing import TYPE_CHECKING

import flask
from werkzeug.exceptions import Forbidden, HTTPException, NotFound

from plural_jax.errors import InputError
from plural_jax.studio import api
from plural_jax.studio.store import CAPACITY_BYTES, Store

if TYPE_CHECKING:
    from plural_jax.inference.completer import Completer
    from plural_jax.inference.translator import Translator

MAX_UPLOAD_BYTES = 256 * 2**20
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    model: "Completer | Translator",
    photo: tuple[str, bytes] | None = None,
    host: str = LOOPBACK_NAMES[0],
    capacity: int = CAPACITY_BYTES,
) -> flask.Flask:
    """Returns the studio as a WSGI app. `photo` is the name and bytes of a file to open first."""
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, TRUSTED_HOSTS=[*LOOPBACK_NAMES, host])
    app.register_blueprint(api.routes(model, Store(capacity)), url_prefix="/api")
    # Read once, so that no request ever names a file.
    assets = {
        path.name: (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in pathlib.Path(__file__).with_name("static").iterdir()
        if path.suffix in _MEDIA_TYPES
    }
    example_name, example_file = photo or ("coffee.png", _example_file())

    @app.get("/")
    def page() -> str:
        settings = {
            "paints": api.paints(model),
            "keep": api.KEEP,
            "samples": api.SAMPLE_COUNTS,
            "maxUploadMiB": MAX_UPLOAD_BYTES // 2**20,
            "example": {"name": example_name, "opens": photo is not None},
        }
        return flask.render_template("index.html", settings=settings)

    @app.get("/static/<name>")
    def asset(name: str) -> flask.Response:
        if name not in assets:
            raise NotFound
        return flask.Response(assets[name][0], mimetype=assets[name][1])

    @app.get("/api/example")
    def example() -> flask.Response:
        return flask.Response(example_file, mimetype="application/octet-stream")

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"{flask.request.scheme}://{flask.request.host}"  # Raises on an untrusted Host.
        if flask.request.origin not in (None, own):
            raise Forbidden("The studio answers only its own page.")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    return app


def _example_file() -> bytes:
    """A CC0 photo by Rachel Michetti, which scikit-image installs."""
    return resources.files("skimage").joinpath("data/coffee.png").read_bytes()
