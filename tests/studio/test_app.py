import base64
import gc
import io
import socket
import weakref

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from plural_jax import cli
from plural_jax.data.photos import encode_png
from plural_jax.studio import app, previews
from plural_jax.studio.store import Pictures, Store

PHOTO = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
BOX = {"x": 30, "y": 20, "width": 25, "height": 15, "seed": 3, "samples": 16}
PAINTED = encode_png(np.full((15, 25, 4), 255, np.uint8))


@pytest.fixture
def client(completer):
    return app.create_app(completer).test_client()


def upload(client, data):
    return client.post("/api/photos", data=data).json["url"]


def complete(client, url, mask=PAINTED, **changes):
    return client.post(f"{url}/complete", query_string=BOX | changes, data=mask)


def pixels(client, result):
    return imagecodecs.png_decode(client.get(f"{result['url']}/png").data)


def test_results_are_those_of_the_python_api_in_its_order(client, completer):
    fills = completer.complete(PHOTO, box=(30, 20, 25, 15), samples=16, keep=8, seed=3)
    results = complete(client, upload(client, encode_png(PHOTO))).json["results"]
    np.testing.assert_array_equal([pixels(client, result) for result in results], list(fills))

    near = completer.more_like(fills, 2, variety=0.25, samples=16, keep=8, seed=5)
    results = client.post(f"{results[2]['url']}/more?variety=0.25&samples=16&seed=5").json[
        "results"
    ]
    np.testing.assert_array_equal([pixels(client, result) for result in results], list(near))


@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_depth_channels_and_profile_survive_two_edits(client, channels):
    photo = np.random.default_rng(1).integers(0, 2**16, (70, 90, *channels), np.uint16)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    result = {"url": upload(client, encode_png(photo, profile))}
    for x in (30, 60):
        result = complete(client, result["url"], x=x).json["results"][0]
    changed = np.atleast_3d(pixels(client, result) != photo).any(axis=2)
    assert changed[20:35, 30:55].all() and changed[20:35, 60:85].all()
    assert changed.sum() == 2 * 15 * 25
    for form in ("png", "view"):
        shown = Image.open(io.BytesIO(client.get(f"{result['url']}/{form}").data))
        assert shown.size == (90, 70) and shown.info["icc_profile"] == profile


def test_a_reduced_mask_is_stretched_over_its_box(client):
    left_half = np.zeros((5, 10, 4), np.uint8)
    left_half[:, :5] = 255
    url = upload(client, encode_png(PHOTO))
    result = complete(client, url, encode_png(left_half), width=30).json["results"][0]
    rows, columns = np.nonzero((pixels(client, result) != PHOTO).any(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (20, 34, 30, 44)


def test_large_photos_are_reduced_for_the_screen_only(client):
    url = upload(client, encode_png(np.zeros((2, 2 * previews.VIEW_SIDE), np.uint8)))
    sizes = [Image.open(io.BytesIO(client.get(f"{url}/{to}").data)).size for to in ("view", "png")]
    assert sizes == [(4096, 1), (8192, 2)]


def test_thumbnails_show_the_hole_and_its_surroundings(client):
    photo = np.zeros((400, 600, 3), np.uint8)
    photo[:100, 500:] = 200
    result = complete(client, upload(client, encode_png(photo)), x=570, y=5).json["results"][0]
    thumbnail = np.array(
        Image.open(io.BytesIO(base64.b64decode(result["thumbnail"].split(",")[1])))
    )
    assert thumbnail.shape == (48, 48, 3)
    np.testing.assert_allclose(thumbnail[40:], 200, atol=4)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"x": 90}, "x must be from 0 to 89"),
        ({"width": 61}, "width must be from 1 to 60"),
        ({"samples": 10**9}, "samples must be from 1 to 200"),
        ({"seed": "one"}, "seed must be"),
        ({"mask": b"text"}, "the mask is not"),
        ({"mask": encode_png(PHOTO)}, "transparent"),
    ],
)
def test_a_bad_request_names_its_cause(client, changes, cause):
    response = complete(client, upload(client, encode_png(PHOTO)), **changes)
    assert response.status_code == 400 and cause in response.json["error"]


def test_only_a_completion_can_be_varied(client):
    response = client.post(f"{upload(client, encode_png(PHOTO))}/more?variety=1&samples=1&seed=0")
    assert response.status_code == 400


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "127.0.0.1:8417", "Origin": "http://127.0.0.1:8417"}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "example.com"}, 400),
        ({"Host": "localhost.example.com"}, 400),
        ({"Host": "example.com", "Origin": "http://example.com"}, 400),
        ({"Origin": "http://example.com"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    for path in ("/", "/static/main.js", "/api/example"):
        assert client.get(path, headers=headers).status_code == status
    assert client.post("/api/photos", data=PAINTED, headers=headers).status_code == status


@pytest.mark.parametrize("path", ["/static/../app.py", "/static/..%2fapp.py", "/app.py"])
def test_no_request_names_a_file(client, path):
    assert client.get(path).status_code == 404


def test_an_upload_past_the_limit_is_refused_unread(client):
    length = {"CONTENT_LENGTH": str(app.MAX_UPLOAD_BYTES + 1)}
    assert client.post("/api/photos", data=b"", environ_overrides=length).status_code == 413


@pytest.mark.parametrize("nbytes, kept", [(1, 256), (2560, 10), (10**9, 3)])
def test_the_store_frees_all_but_the_most_recently_used(nbytes, kept):
    store, alive = Store(25600), weakref.WeakValueDictionary()
    in_use = store.add(Pictures([PHOTO], None, nbytes))
    for number in range(1000):
        store.add(alive.setdefault(number, Pictures([PHOTO], None, nbytes)))
        store.get(in_use, 0)
    gc.collect()
    assert sorted(alive) == list(range(1001 - kept, 1000))


def test_the_command_reports_bad_input_before_loading_a_model(tmp_path, capsys):
    (tmp_path / "notes.png").write_text("text")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for argument, cause in [
            (tmp_path / "notes.png", "notes.png is not a JPEG"),
            (tmp_path / "absent.png", "absent.png"),
            (f"--port={taken.getsockname()[1]}", "Try another --port"),
            ("--port=70000", "--port must be"),
        ]:
            assert cli.main(["studio", str(argument), "--no-browser"]) == 1
            printed = capsys.readouterr()
            assert cause in printed.err and not printed.out
