"""Remakes docs/images/completions.jpg with the bundled model, as `plural-jax complete` runs it.

python scripts/readme_picture.py
"""

import pathlib

import numpy as np
from PIL import Image
from skimage import data

import plural_jax

OUT = pathlib.Path(__file__).parents[1] / "docs/images/completions.jpg"
# Each photo, its hole as (x, y, width, height), and the part that is shown.
ROWS = [
    (data.rocket, (290, 115, 66, 300), np.s_[60:420, 140:500]),
    (data.hubble_deep_field, (650, 420, 170, 170), np.s_[355:655, 585:885]),
]
KEEP, SIDE, GAP = 3, 300, 4


def main() -> None:
    model, rows = plural_jax.load(), []
    for read, box, shown in ROWS:
        photo = read()
        fills = model.complete(photo, box=box, keep=KEEP)
        marked = np.where(fills.hole[..., None], photo // 2 + 127, photo)
        tiles = [Image.fromarray(x[shown]).resize((SIDE, SIDE)) for x in (marked, *fills)]
        edges = (0, GAP), (0, GAP), (0, 0)
        rows.append(np.hstack([np.pad(tile, edges, constant_values=255) for tile in tiles]))
    OUT.parent.mkdir(exist_ok=True)
    Image.fromarray(np.vstack(rows)[:-GAP, :-GAP]).save(OUT, quality=90)
    print(OUT)


if __name__ == "__main__":
    main()
