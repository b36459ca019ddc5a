"""Times the studio in Chromium, from lifting the brush to seeing the completions.

python benchmarks/studio.py [--model M] [--repeats 5]
"""

import argparse
import io
import statistics
import time
from collections import defaultdict
from collections.abc import Callable

import studio_driver as driver
from PIL import Image
from playwright.sync_api import Page
from skimage import data

SIZES = [(600, 400), (4032, 3024)]

# The page's own clock, so that the time leaves out Playwright's polling.
_TIME_NEXT_STROKE = """() => { window.stroke = new Promise((resolve) => {
  const gallery = document.getElementById("gallery");
  addEventListener("pointerup", ({ timeStamp }) => new MutationObserver(async (_, observer) => {
    if (gallery.ariaBusy === "true") return;
    observer.disconnect();
    await Promise.all([...gallery.querySelectorAll("img")].map((image) => image.decode()));
    requestAnimationFrame(() => resolve((performance.now() - timeStamp) / 1000));
  }).observe(gallery, { attributes: true }), { once: true, capture: true });
}); }"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def edit(page: Page, jpeg: bytes) -> dict[str, float]:
    """Times each step of one edit."""

    def open_photo() -> None:
        file = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": jpeg}
        page.set_input_files("#picker", file)  # type: ignore[arg-type]
        page.wait_for_selector("#stage")
        page.evaluate("document.getElementById('photo').decode()")

    def download() -> None:
        with page.expect_download():
            page.click("#download")

    times = {"Open": seconds(open_photo)}
    page.evaluate(_TIME_NEXT_STROKE)
    driver.paint(page, (0.4, 0.4), (0.5, 0.55), (0.6, 0.45))
    times["Stroke to gallery"] = page.evaluate("window.stroke")
    assert page.locator(".tile img").count(), page.text_content("#message")
    return times | {
        "Click to picture": seconds(lambda: driver.choose(page, 0)),
        "Download": seconds(download),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model file or workdir (default: bundled)")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    rows = defaultdict(list)
    options = [f"--model={args.model}"] if args.model else []
    with driver.studio(*options) as url, driver.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for size in SIZES:
            jpeg = io.BytesIO()
            Image.fromarray(data.coffee()).resize(size).save(jpeg, "JPEG", quality=92)
            edits = []
            for _ in range(args.repeats):
                page.goto(url)
                edits.append(edit(page, jpeg.getvalue()))
            for step in edits[0]:
                times = [times[step] for times in edits]
                median = statistics.median(times)
                rows[step].append(f"{median:.2f} ({min(times):.2f}–{max(times):.2f})")
    print("| Seconds: median (range) |", " | ".join(f"{w}×{h}" for w, h in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for step, cells in rows.items():
        print(f"| {step} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
