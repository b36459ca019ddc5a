"""Drives the studio in Chromium, for its tests, its benchmark and its screenshot."""

import contextlib
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence

from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
Point = tuple[float, float]


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    if not CHROMIUM:
        sys.exit("This needs chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


@contextlib.contextmanager
def studio(*arguments: str) -> Iterator[str]:
    """Runs `plural-jax studio` on a free port, and yields its address."""
    main = "import sys, plural_jax.cli; sys.exit(plural_jax.cli.main())"
    command = [sys.executable, "-c", main, "studio", "--port=0", "--no-browser", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://\S+", line) for line in server.stdout or [])
            yield next(found[0] for found in addresses if found)
        finally:
            server.send_signal(signal.SIGTERM)


def on_screen(page: Page, point: Point) -> Point:
    """Finds a point given as shares of the photo's width and height."""
    box = page.locator("#sheet").bounding_box()
    assert box, "no photo is open"
    return box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"]


def press_along(page: Page, points: Sequence[Point]) -> None:
    """Drags the mouse, and leaves its button down."""
    page.mouse.move(*on_screen(page, points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*on_screen(page, point))


def paint(page: Page, *points: Point) -> None:
    press_along(page, points)
    page.mouse.up()
    settle(page)


def settle(page: Page) -> None:
    """Waits for the gallery."""
    page.wait_for_selector('#gallery[aria-busy="false"]', state="attached", timeout=300_000)


def choose(page: Page, index: int) -> None:
    """Clicks a result, and waits until it is in place."""
    page.locator(".tile").nth(index).click()
    page.wait_for_selector(f'.tile:nth-child({index + 1})[aria-pressed="true"]')
    page.evaluate("document.getElementById('result').decode()")
