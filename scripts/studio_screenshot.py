"""Remakes docs/images/studio.jpg, on scikit-image's coffee photo (Rachel Michetti, CC0).

python scripts/studio_screenshot.py [--model M] [--out FILE]
"""

import argparse
import pathlib
import sys

ROOT = pathlib.Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from benchmarks import studio_driver as driver  # noqa: E402

# Over the spoon, in shares of the photo's width and height.
STROKE = [
    (0.685, 0.2),
    (0.66, 0.36),
    (0.64, 0.55),
    (0.58, 0.66),
    (0.58, 0.76),
    (0.635, 0.7),
    (0.64, 0.6),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model file or workdir (default: bundled)")
    parser.add_argument("--out", default=ROOT / "docs/images/studio.jpg")
    args = parser.parse_args()
    options = [f"--model={args.model}"] if args.model else []
    with driver.studio(*options) as url, driver.chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 840})
        page.goto(url)
        page.click("#example")
        page.wait_for_selector("#stage")
        page.select_option("#samples", "50")
        page.fill("#size", "60")
        driver.paint(page, *STROKE)
        driver.choose(page, 0)
        page.mouse.move(0, 0)
        page.screenshot(path=args.out, quality=85)
    print(args.out)


if __name__ == "__main__":
    main()
