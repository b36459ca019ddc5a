"""Reads photos as people save them, and writes them back with their depth, alpha and profile."""

import contextlib
import dataclasses
import io
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from etils import epath
from jaxtyping import Float, Shaped, UInt8
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from plural_jax.errors import InputError

MAX_PIXELS = 120_000_000
SUFFIXES = (".bmp", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# Not every format that Pillow knows: its EPS reader, for one, runs another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM")
_PNG_HEADER_BYTES = 33
_PNG_DEPTH_BYTE = 24

# MAX_PIXELS takes the place of this warning, which starts within the range of real cameras.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray
# Grey, grey and alpha, RGB or RGBA; uint8, uint16, or floats from 0 to 1.
Pixels = Shaped[np.ndarray, "h w *channels"]


@dataclasses.dataclass(frozen=True, eq=False)
class Photo:
    """Upright pixels, in their own depth and channels."""

    pixels: Pixels
    icc_profile: bytes | None = None


def read_photo(source: ImageSource | Photo, name: str | None = None) -> Photo:
    """Reads a path, a file's bytes, a PIL image or an array. Errors call it `name`."""
    if isinstance(source, Photo):
        return source
    return _read(source, name or describe(source, "the image"), None)


def read_rgb(source: ImageSource, min_side: int | None = None) -> UInt8[np.ndarray, "h w 3"]:
    """Reads 8-bit RGB over white. A JPEG may come reduced, but to no less than `min_side`."""
    return to_rgb(_read(source, describe(source, "the image"), min_side).pixels)


def describe(source: object, otherwise: str) -> str:
    """Returns what a message should call `source`."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def full_scale(dtype: np.dtype) -> int:
    """Returns the value of white."""
    return int(np.iinfo(dtype).max) if dtype.kind == "u" else 1


def split_alpha(
    pixels: Pixels,
) -> tuple[Shaped[np.ndarray, "h w colours"], Shaped[np.ndarray, "h w"] | None]:
    """Returns views of the one or three colour channels, and of the alpha if there is one."""
    pixels = np.atleast_3d(pixels)
    return (pixels, None) if pixels.shape[2] % 2 else (pixels[..., :-1], pixels[..., -1])


def to_unit(pixels: Shaped[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    """Maps any depth to float32 from 0 to 1."""
    return np.divide(pixels, full_scale(pixels.dtype), dtype=np.float32)


def from_unit(unit: Float[np.ndarray, "*shape"], dtype: Any) -> Shaped[np.ndarray, "*shape"]:
    """Maps 0 to 1 back to `dtype`, rounding and clipping."""
    dtype = np.dtype(dtype)
    scaled = unit.clip(0, 1) * np.float32(full_scale(dtype))
    return (np.rint(scaled, out=scaled) if dtype.kind == "u" else scaled).astype(dtype)


def to_rgb(pixels: Pixels) -> UInt8[np.ndarray, "h w 3"]:
    """Returns 8-bit RGB, with white behind whatever is transparent."""
    colour, alpha = split_alpha(pixels)
    if alpha is not None:
        colour = from_unit(1 + (to_unit(colour) - 1) * to_unit(alpha)[..., None], np.uint8)
    elif colour.dtype != np.uint8:
        colour = from_unit(to_unit(colour), np.uint8)
    return np.ascontiguousarray(colour if colour.shape[2] == 3 else colour.repeat(3, axis=2))


def encode_png(pixels: Pixels, icc_profile: bytes | None = None) -> bytes:
    """Encodes any channels in 8 or 16 bits; floats take 16."""
    if pixels.dtype.kind == "f":
        pixels = from_unit(pixels, np.uint16)
    # On photos, run-length coding is several times as fast as zlib's default, and about as small.
    png = bytes(
        imagecodecs.png_encode(
            np.ascontiguousarray(pixels),
            strategy=imagecodecs.PNG.STRATEGY.RLE,
            filter=imagecodecs.PNG.FILTER.UP,
        )
    )
    if not icc_profile:
        return png
    body = b"iCCP" + b"ICC profile\0\0" + zlib.compress(icc_profile)
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]


def find_images(folder: epath.PathLike, recursive: bool = True) -> list[epath.Path]:
    """Lists a folder's images in order, leaving out hidden files and folders."""
    folder = epath.Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found = []
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.suffix.lower() in SUFFIXES:
            found.append(path)
        elif recursive and path.is_dir():
            found += find_images(path)
    return sorted(found, key=os.fspath)


def check_size(height: int, width: int, name: str) -> None:
    if height * width > MAX_PIXELS:
        raise _too_large(f"{name} ({width}×{height})")


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is too large: the limit is {MAX_PIXELS // 10**6} million pixels")


def _read(source: ImageSource, name: str, min_side: int | None) -> Photo:
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        return Photo(_checked(np.asarray(source), name))
    with _naming_failures(name), contextlib.ExitStack() as files:
        if isinstance(source, Image.Image):
            return _decode(source, name)
        file = io.BytesIO(source) if isinstance(source, bytes) else epath.Path(source).open("rb")
        image = Image.open(files.enter_context(file), formats=_FORMATS)
        check_size(image.height, image.width, name)
        if min_side:
            image.draft(None, (min_side, min_side))
        return _decode(image, name)


@contextlib.contextmanager
def _naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a JPEG, PNG, WebP or TIFF image, or is damaged") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged ({error})"
        raise InputError(f"cannot read {name}: {cause}") from None


def _decode(image: Image.Image, name: str) -> Photo:
    check_size(image.height, image.width, name)
    profile = image.info.get("icc_profile") or None
    pixels = _decode_16_bits(image)
    if pixels is None:
        image.load()  # Before the orientation is read: Pillow turns a TIFF as it loads it.
        pixels = np.array(_in_plain_channels(image, profile))
    pixels = _upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith("I"):
        pixels = pixels.clip(0, 65535).astype(np.uint16)
    return Photo(_checked(pixels, name), None if image.mode in ("CMYK", "LAB") else profile)


def _decode_16_bits(image: Any) -> Pixels | None:
    """Decodes a 16-bit PNG or TIFF that is still unread, whose colour Pillow would cut to 8."""
    if not getattr(image, "tile", None) or image.fp is None or image.mode == "CMYK":
        return None
    if image.format == "PNG":
        image.fp.seek(0)
        header = image.fp.read(_PNG_HEADER_BYTES)
        is_deep = header[_PNG_DEPTH_BYTE] == 16
        return imagecodecs.png_decode(header + image.fp.read()) if is_deep else None
    tags = getattr(image, "tag_v2", {})
    if 16 not in tags.get(ExifTags.Base.BitsPerSample, ()):
        return None
    image.fp.seek(0)
    pixels = imagecodecs.tiff_decode(image.fp.read(), index=image.tell())
    if pixels.ndim == 3 and tags.get(ExifTags.Base.PlanarConfiguration) == 2:
        pixels = pixels.transpose(1, 2, 0)
    white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    return ~pixels if white_is_zero else pixels


def _in_plain_channels(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        with contextlib.suppress(ImageCms.PyCMSError):  # An unusable profile counts as none.
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")  # type: ignore[assignment]
    if image.mode.startswith(("I", "F")):
        return image
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return image if image.mode == mode else image.convert(mode)


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


def _checked(pixels: np.ndarray, name: str) -> Pixels:
    """Returns an array as `Pixels`, or says why it is not an image."""
    shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not shaped or not pixels.size or pixels.dtype.kind not in "buif":
        raise InputError(
            f"{name} must be numbers of shape [height, width] or [height, width, 1 to 4 channels], "
            f"not {pixels.dtype} of shape {list(pixels.shape)}"
        )
    check_size(pixels.shape[0], pixels.shape[1], name)
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return np.ascontiguousarray(pixels, f"u{pixels.itemsize}")
    floats = pixels.dtype.kind == "f"
    low, high, white = pixels.min(), pixels.max(), 1 if floats else 255
    if not 0 <= low <= high <= white:
        raise InputError(
            f"{name} is {pixels.dtype}, so must run from 0 to {white}, not from {low:g} to {high:g}"
        )
    return np.ascontiguousarray(pixels, None if floats else np.uint8)
