"""Remakes docs/images/studio.jpg, on scikit-image's rocket photo (SpaceX, public domain).

python scripts/studio_screenshot.py [--model M] [--out FILE]
"""

import argparse
import pathlib
import sys

import skimage

ROOT = pathlib.Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from benchmarks import studio_driver as driver  # noqa: E402

# Down the rocket, in shares of the photo's width and height.
STROKE = [(0.503, 0.33), (0.503, 0.6), (0.503, 0.92)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model file or workdir (default: bundled)")
    parser.add_argument("--out", default=ROOT / "docs/images/studio.jpg")
    args = parser.parse_args()
    options = [f"--model={args.model}"] if args.model else []
    with driver.studio(*options) as url, driver.chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 840})
        page.goto(url)
        page.set_input_files("#picker", pathlib.Path(skimage.data_dir, "rocket.jpg"))
        page.wait_for_selector("#stage")
        page.select_option("#samples", "50")
        page.fill("#size", "90")
        driver.paint(page, *STROKE)
        driver.choose(page, 0)
        page.mouse.move(0, 0)
        page.screenshot(path=args.out, quality=85)
    print(args.out)


if __name__ == "__main__":
    main()
