"""The two loops of patch-based filling: PatchMatch's search (Barnes et al., 2009), and the vote.

A patch is named by its top left corner. Those to be filled lie on a grid, `stride` pixels apart,
and `offsets[row, column]` leads from each to its source in the same image.
"""

import numba
import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

PATCH = 8
# What patches are compared on: eight bytes a pixel, so that a patch's row is one cache line.
# They are colour (3), then grain (2), then the guide (3).
GRAIN, GUIDE, CHANNELS = 3, 5, 8
COLOUR_WEIGHT = 0.6

# A match's cost is its squared distance times 1 plus these:
_DISAGREEMENT = 0.1  # for each neighbour that copies from elsewhere, so whole regions are copied
_CROWDING = 0.3  # for each other use of the source, so that nothing is stamped out repeatedly
_CLIMB = 3.0  # for a source the image's height away: perspective makes rows alike

_NEIGHBOURS = ((0, -1), (-1, 0), (0, 1), (1, 0))
_CELL = 4  # Uses of a source are counted in cells of this side.
_TAPER = (np.sin(np.pi * (np.arange(PATCH) + 0.5) / PATCH) ** 3).astype(np.float32)

Features = UInt8[np.ndarray, "h w 8"]
Offsets = Int[np.ndarray, "rows columns 2"]
Wanted = Bool[np.ndarray, "rows columns"]

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def _distance(flat: np.ndarray, pitch: int, first: int, second: int, limit: float) -> int:
    """Returns two patches' squared distance, giving up once it passes `limit`."""
    total = 0
    for row in range(PATCH):
        # With unsigned indices and 32-bit sums, this loop compiles to vector instructions.
        a, b = np.uint64(first + row * pitch), np.uint64(second + row * pitch)
        line = np.int32(0)
        for i in range(PATCH * CHANNELS):
            gap = np.int32(np.int32(flat[a + np.uint64(i)]) - np.int32(flat[b + np.uint64(i)]))
            line = np.int32(line + np.int32(gap * gap))
        total += int(line)
        if total > limit:
            break
    return total


@_compiled
def search(
    features: Features,
    is_source: Bool[np.ndarray, "h w"],
    wanted: Wanted,
    offsets: Offsets,
    stride: int,
    radius: int,
    jumps: int,
    backwards: bool,
    seed: int,
) -> None:
    """Improves `offsets` in place, in one sweep.

    Each patch tries its neighbours' offsets, `jumps` sources from anywhere, and then sources near
    its best, within a `radius` that halves each time.
    """
    height, width = is_source.shape
    rows, columns = wanted.shape
    flat, pitch = features.reshape(-1), width * CHANNELS
    crowding = _CROWDING * (stride / _CELL) ** 2
    uses = np.zeros((height // _CELL + 1, width // _CELL + 1), np.int32)
    for row in range(rows):
        for column in range(columns):
            if wanted[row, column]:
                y, x = (
                    row * stride + offsets[row, column, 0],
                    column * stride + offsets[row, column, 1],
                )
                uses[y // _CELL, x // _CELL] += 1

    for step in range(rows * columns):
        row, column = divmod(rows * columns - 1 - step if backwards else step, columns)
        if not wanted[row, column]:
            continue
        y, x = row * stride, column * stride
        here = y * pitch + x * CHANNELS
        best_dy, best_dx, best = offsets[row, column, 0], offsets[row, column, 1], np.inf
        uses[(y + best_dy) // _CELL, (x + best_dx) // _CELL] -= 1
        reach, attempt = radius, -1
        while reach:
            attempt += 1
            seed = seed * 6364136223846793005 + 1442695040888963407  # Knuth's generator
            draw_y, draw_x = seed >> 44 & 0xFFFFF, seed >> 24 & 0xFFFFF
            if attempt == 0:
                dy, dx = best_dy, best_dx
            elif attempt <= 4:
                r, c = row + _NEIGHBOURS[attempt - 1][0], column + _NEIGHBOURS[attempt - 1][1]
                if not (0 <= r < rows and 0 <= c < columns and wanted[r, c]):
                    continue
                dy, dx = offsets[r, c, 0], offsets[r, c, 1]
            elif attempt <= 4 + jumps:
                dy, dx = draw_y % height - y, draw_x % width - x
            else:
                dy = best_dy + draw_y % (2 * reach + 1) - reach
                dx = best_dx + draw_x % (2 * reach + 1) - reach
                reach //= 2
            if attempt and dy == best_dy and dx == best_dx:
                continue
            if not (0 <= y + dy < height and 0 <= x + dx < width and is_source[y + dy, x + dx]):
                continue
            factor = 1 + crowding * uses[(y + dy) // _CELL, (x + dx) // _CELL]
            factor += _CLIMB * abs(dy) / height
            for down, across in _NEIGHBOURS:
                r, c = row + down, column + across
                if 0 <= r < rows and 0 <= c < columns and wanted[r, c]:
                    factor += _DISAGREEMENT * (offsets[r, c, 0] != dy or offsets[r, c, 1] != dx)
            there = here + dy * pitch + dx * CHANNELS
            # A distance of 1 a pixel is rounding; it lets the factor choose among perfect matches.
            cost = factor * (PATCH**2 + _distance(flat, pitch, here, there, best / factor))
            if cost < best:
                best_dy, best_dx, best = dy, dx, cost
        offsets[row, column, 0], offsets[row, column, 1] = best_dy, best_dx
        uses[(y + best_dy) // _CELL, (x + best_dx) // _CELL] += 1


@_compiled
def vote(
    image: Float[np.ndarray, "h w 3"],
    features: Features,
    visible: Float[np.ndarray, "h w 3"],
    coverage: Float[np.ndarray, "h w"],
    wanted: Wanted,
    offsets: Offsets,
    stride: int,
    carry: float,
) -> None:
    """Repaints the hole of `image` and `features` with the weighted mean of the patches' sources.

    Each source is first shifted, by the share `carry`, to the mean colour of the place it fills.
    Repeated over the levels, this spreads any step in colour until it cannot be seen.
    A pixel is `visible` plus its `coverage` of the vote.
    """
    rows, columns = wanted.shape
    shifts = np.zeros((rows, columns, 3), np.float32)
    for row in range(rows):
        for column in range(columns):
            if wanted[row, column]:
                dy, dx = offsets[row, column, 0], offsets[row, column, 1]
                for channel in range(3):
                    gap = np.float32(0)
                    for y in range(row * stride, row * stride + PATCH):
                        for x in range(column * stride, column * stride + PATCH):
                            gap += image[y, x, channel] - image[y + dy, x + dx, channel]
                    shifts[row, column, channel] = gap * carry / PATCH**2

    sums = np.zeros(GUIDE, np.float32)
    for y in range(coverage.shape[0]):
        top, bottom = max(0, (y - PATCH) // stride + 1), min(rows, y // stride + 1)
        for x in range(coverage.shape[1]):
            if not coverage[y, x]:
                continue
            left, right = max(0, (x - PATCH) // stride + 1), min(columns, x // stride + 1)
            total = np.float32(0)
            for channel in range(GUIDE):
                sums[channel] = 0
            for row in range(top, bottom):
                for column in range(left, right):
                    weight = _TAPER[y - row * stride] * _TAPER[x - column * stride]
                    from_y, from_x = y + offsets[row, column, 0], x + offsets[row, column, 1]
                    total += weight
                    for channel in range(3):
                        shifted = image[from_y, from_x, channel] + shifts[row, column, channel]
                        sums[channel] += weight * shifted
                    for channel in range(GRAIN, GUIDE):
                        sums[channel] += weight * features[from_y, from_x, channel]
            for channel in range(3):
                colour = visible[y, x, channel] + coverage[y, x] * sums[channel] / total
                image[y, x, channel] = colour
                features[y, x, channel] = min(max(colour, 0.0), 1.0) * 255 * COLOUR_WEIGHT + 0.5
            for channel in range(GRAIN, GUIDE):
                features[y, x, channel] = sums[channel] / total + 0.5
