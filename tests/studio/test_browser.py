"""From painting to the downloaded pixels, in real Chromium."""

import contextlib
import io
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data
from werkzeug.serving import make_server

from benchmarks import studio_driver as driver
from plural_jax import load
from plural_jax.data.photos import encode_png
from plural_jax.inference.model_file import write_model_file
from plural_jax.studio.app import create_app
from tests import tiny_translator

pytestmark = pytest.mark.skipif(not driver.CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)

PHOTO = np.ascontiguousarray(data.coffee()[::2, ::2])  # 300×200
DESKTOP = {"viewport": {"width": 1000, "height": 640}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with driver.chromium() as browser:
        yield browser


@pytest.fixture
def server(completer):
    """Serves `server.app`, which a test may replace."""
    server = make_server("127.0.0.1", 0, create_app(completer), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    yield server
    server.shutdown()


@pytest.fixture
def visit(browser, server):
    """Opens a tab, and fails the test if its scripts raise or it asks anything of another host."""
    faults = []

    def visit(device=DESKTOP, url=f"http://127.0.0.1:{server.port}/", context=None):
        context = context or stack.enter_context(
            browser.new_context(reduced_motion="reduce", **device)
        )
        page = context.new_page()
        own = (url, f"blob:{url}", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(url)
        return page

    with contextlib.ExitStack() as stack:
        yield visit
    assert faults == []


@pytest.fixture
def page(visit):
    return opened(visit())


def pick(page, buffer, name):
    page.set_input_files("#picker", {"name": name, "mimeType": "image/png", "buffer": buffer})


def opened(page, photo=PHOTO, name="cup.png"):
    pick(page, encode_png(photo), name)
    expect(page.locator("#name")).to_have_text(name)
    return page


def download(page, name="cup_edited.png"):
    with page.expect_download() as started:
        page.click("#download")
    assert started.value.suggested_filename == name
    return np.array(Image.open(started.value.path()))


def box(page, left, top, right, bottom):
    page.click("#box")
    driver.paint(page, (left / 300, top / 200), (right / 300, bottom / 200))


def extent(result, photo=PHOTO):
    """Returns the left, top, right and bottom of what changed."""
    rows, columns = np.nonzero((result != photo).any(axis=2))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def on_screen(page, point):
    x, y = driver.on_screen(page, point)
    shot = page.screenshot(clip={"x": x - 10, "y": y - 10, "width": 20, "height": 20})
    return np.array(Image.open(io.BytesIO(shot)))


def test_the_command_serves_an_edit_that_equals_the_python_api(
    visit, completer, model_path, tmp_path
):
    (tmp_path / "cup.png").write_bytes(encode_png(PHOTO))
    with driver.studio(str(tmp_path / "cup.png"), f"--model={model_path}") as url:
        assert url.startswith("http://127.0.0.1:")
        page = visit(url=url)
        expect(page.locator("#dimensions")).to_have_text("300 × 200")
        box(page, 100, 50, 160, 110)
        expect(page.locator(".tile img")).to_have_count(8)
        driver.choose(page, 2)
        first = completer.complete(PHOTO, box=(100, 50, 60, 60), samples=16)[2]
        np.testing.assert_array_equal(download(page), first)

        page.keyboard.press("Enter")
        expect(page.locator(".tile")).to_have_count(0)
        box(page, 304, 204, 250, 150)  # Backwards, and from outside the photo.
        driver.choose(page, 0)
        second = completer.complete(first, box=(250, 150, 50, 50), samples=16)[0]
        np.testing.assert_array_equal(download(page), second)


def test_more_like_this_follows_the_slider_and_goes_back(page, completer):
    fills = completer.complete(PHOTO, box=(100, 50, 60, 60), samples=16)
    box(page, 100, 50, 160, 110)
    driver.choose(page, 3)
    for seed, variety in [(1, 0.5), (2, 0.1)]:
        page.click("#more") if seed == 1 else page.fill("#variety", str(variety))
        driver.settle(page)
        expect(page.locator("#title")).to_have_text("Variations")
        near = completer.more_like(fills, 3, variety, samples=16, seed=seed)
        np.testing.assert_array_equal(download(page), near[0])
    page.click("#back")
    expect(page.locator(".tile").nth(3)).to_have_attribute("aria-pressed", "true")
    np.testing.assert_array_equal(download(page), fills[3])


def test_holding_compare_shows_the_original(page):
    original = on_screen(page, (0.4, 0.4))
    box(page, 100, 50, 160, 110)
    driver.choose(page, 0)
    filled = on_screen(page, (0.4, 0.4))
    assert (filled != original).any()
    page.hover("#compare")
    for device, key in [(page.mouse, {}), (page.keyboard, {"key": "c"})]:
        device.down(**key)
        np.testing.assert_array_equal(on_screen(page, (0.4, 0.4)), original)
        device.up(**key)
        np.testing.assert_array_equal(on_screen(page, (0.4, 0.4)), filled)


def test_brush_eraser_undo_and_redo_under_a_zoom(page):
    before = page.locator("#sheet").bounding_box()["width"]
    page.mouse.move(*driver.on_screen(page, (0.5, 0.5)))
    page.mouse.wheel(0, -120)
    page.keyboard.press("+")
    scale = page.locator("#sheet").bounding_box()["width"] / 300
    assert scale > 1.2 * before / 300
    radius = 22 / scale

    def chosen_extent():
        driver.choose(page, 0)
        return extent(download(page))

    driver.paint(page, (0.4, 0.5), (0.6, 0.5))
    whole = chosen_extent()
    np.testing.assert_allclose(
        whole, [120 - radius, 100 - radius, 180 + radius, 100 + radius], atol=1
    )
    page.keyboard.press("e")
    driver.paint(page, (0.6, 0.4), (0.6, 0.6), (0.62, 0.6), (0.62, 0.4))
    erased = chosen_extent()
    np.testing.assert_allclose(erased, [*whole[:2], 180 - radius, whole[3]], atol=1)
    page.keyboard.press("Control+z")
    assert chosen_extent() == whole
    page.keyboard.press("Control+Shift+z")
    assert chosen_extent() == erased
    page.keyboard.press("Enter")
    assert extent(download(page)) == erased
    page.keyboard.press("Control+z")
    page.keyboard.press("Delete")
    np.testing.assert_array_equal(download(page), PHOTO)


def test_a_download_with_nothing_chosen_is_the_best_result(page, completer):
    box(page, 100, 50, 160, 110)
    best = completer.complete(PHOTO, box=(100, 50, 60, 60), samples=16)[0]
    np.testing.assert_array_equal(download(page), best)
    expect(page.locator(".tile").first).to_have_attribute("aria-pressed", "true")


def test_keys_alone_make_an_edit(page):
    page.focus("#stage")
    page.keyboard.down("Shift")
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    page.keyboard.up("Shift")
    driver.settle(page)
    page.keyboard.press("2")
    expect(page.locator(".tile").nth(1)).to_have_attribute("aria-pressed", "true")
    scale = page.locator("#sheet").bounding_box()["width"] / 300
    left, top, right, bottom = extent(download(page))
    np.testing.assert_allclose([right - left, bottom - top], [84 / scale, 44 / scale], atol=2)


def test_on_a_phone_one_finger_paints_and_two_zoom(visit):
    page = opened(visit(PHONE))
    session = page.context.new_cdp_session(page)

    def touch(*frames):
        places = [[driver.on_screen(page, point) for point in frame] for frame in frames]
        kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
        for kind, frame in zip(kinds, [*places, []], strict=True):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(frame)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    width = page.locator("#sheet").bounding_box()["width"]
    touch([(0.4, 0.5), (0.6, 0.5)], [(0.3, 0.5), (0.7, 0.5)])
    assert page.locator("#sheet").bounding_box()["width"] == pytest.approx(2 * width, rel=0.02)
    expect(page.locator("#undo")).to_be_disabled()
    touch([(0.4, 0.5)], [(0.6, 0.5)])
    driver.settle(page)
    driver.choose(page, 0)
    left, top, right, bottom = extent(download(page))
    np.testing.assert_allclose([left + right, top + bottom], [300, 200], atol=2)
    for control in ("brush", "clear", "download", "more", "variety", "compare", "accept"):
        expect(page.locator(f"#{control}")).to_be_in_viewport(ratio=0.99)


def test_a_bad_file_gets_a_message_and_the_edit_is_kept(page):
    box(page, 100, 50, 160, 110)
    driver.choose(page, 1)
    edit = download(page)
    name = "<img src=x> & <b>.png"
    pick(page, b"text", name)
    expect(page.get_by_role("alert")).to_contain_text(f"Could not open {name}: it is not a JPEG")
    page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      const parts = Array(257).fill(new Blob([new Uint8Array(2 ** 20)]));
      dataTransfer.items.add(new File(parts, "huge.tif"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("huge.tif: it is over 256 MiB")
    np.testing.assert_array_equal(download(page), edit)
    opened(page, name=name)


@pytest.mark.parametrize(
    "event",
    ["DragEvent('drop', {dataTransfer})", "ClipboardEvent('paste', {clipboardData: dataTransfer})"],
)
def test_a_dropped_or_pasted_photo_opens_upright(visit, event):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PHOTO[:20, :30]).save(file, "TIFF", exif=exif)
    page = visit()
    page.evaluate(
        """(bytes) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], "cup.tif"));"""
        f"dispatchEvent(new {event}); }}",
        list(file.getvalue()),
    )
    np.testing.assert_array_equal(download(page), np.rot90(PHOTO[:20, :30], -1))


def test_two_tabs_keep_their_own_photos(page, visit):
    tabs = [(page, PHOTO), (opened(visit(context=page.context), 255 - PHOTO), 255 - PHOTO)]
    for tab, _ in tabs:
        box(tab, 100, 50, 160, 110)
    for tab, photo in tabs:
        driver.choose(tab, 0)
        assert extent(download(tab), photo) == (100, 50, 160, 110)


def test_an_edit_outlives_the_servers_memory(page, server, completer):
    box(page, 100, 50, 160, 110)
    driver.choose(page, 0)
    with page.expect_request_finished(lambda request: request.url.endswith("/png")):
        page.click("#accept")
    box(page, 10, 10, 40, 40)
    driver.choose(page, 1)
    edit = download(page)
    server.app = create_app(completer)
    page.locator(".tile").first.click()
    expect(page.get_by_role("alert")).to_contain_text("drawn them again")
    driver.settle(page)
    driver.choose(page, 1)
    np.testing.assert_array_equal(download(page), edit)


def test_history_is_bounded_in_steps_and_bytes(page):
    undoable = page.evaluate("""async () => {
      const { History } = await import("/static/history.js");
      return [1, 100 * 2 ** 20].map((bytes) => {
        const history = new History();
        for (let step = 0; step < 500; step++) history.push({ photo: { bytes } });
        let steps = 1;
        for (; history.canUndo; steps++) history.move(-1);
        return steps;
      });
    }""")
    assert undoable == [200, 5]


def test_a_one_to_many_model_shows_every_generator(visit, server, tmp_path):
    write_model_file(tmp_path / "model.safetensors", tiny_translator.model_file())
    translator = load(tmp_path / "model.safetensors")
    server.app = create_app(translator)
    page = opened(visit())
    expect(page.locator(".tile span")).to_have_text(["Generator 0", "Generator 1"])
    expect(page.locator("#tools")).to_be_hidden()
    for index, output in enumerate(translator.translate(PHOTO)):
        driver.choose(page, index)
        np.testing.assert_array_equal(download(page, f"cup_{index}.png"), output)
