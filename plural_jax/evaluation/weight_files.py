"""Finds and reads the feature networks' weights. Nothing here runs code from a file."""

import hashlib
import pathlib
import subprocess
import sys
import tempfile
import zipfile

import filelock
import huggingface_hub
import numpy as np
import safetensors

from plural_jax.errors import InputError

Tensors = dict[str, np.ndarray]


# LPIPS's authors publish its linear heads only as pickles inside their package. A file with a
# known digest needs no unpickling: these are the byte offset and length of each float32 head.
LPIPS_PACKAGE = "lpips==0.1.4"
HEADS = {
    "vgg": (
        "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
        ((6001, 64), (5481, 128), (6265, 256), (3425, 512), (1369, 512)),
    ),
    "alex": (
        "df73285e35b22355a2df87cdb6b70b343713b667eddbda73e1977e0c860835c0",
        ((4721, 64), (1369, 192), (2145, 384), (3689, 256), (4985, 256)),
    ),
}


def read_tensors(source: str, prefixes: tuple[str, ...]) -> tuple[Tensors, str]:
    """Returns the tensors under `prefixes` in a safetensors file or a Hugging Face repository.

    The second value names them: `source`, and a digest of what was read.
    """
    path = pathlib.Path(source)
    if path.is_dir():
        path /= "model.safetensors"
    elif not path.is_file():
        try:
            path = pathlib.Path(huggingface_hub.hf_hub_download(source, "model.safetensors"))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{source} is not a file, and Hugging Face gave no model.safetensors under that "
                f"name ({type(error).__name__})"
            ) from error
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = sorted(name for name in list(file.keys()) if name.startswith(prefixes))
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{source} is not a safetensors file; docs/evaluation.md shows how to convert a .pth"
        ) from error
    digest = hashlib.sha256()
    for tensor in tensors.values():
        digest.update(tensor.tobytes())
    return tensors, f"{source} ({digest.hexdigest()[:12]})"


def read_heads(backbone: str, path: str | None = None) -> list[np.ndarray]:
    """Returns LPIPS 0.1's channel weights for "vgg" or "alex", downloading them if need be."""
    file = pathlib.Path(path) if path else download_heads(backbone)
    data = file.read_bytes()
    digest, places = HEADS[backbone]
    if hashlib.sha256(data).hexdigest() != digest:
        raise InputError(f"{file} is not weights/v0.1/{backbone}.pth from {LPIPS_PACKAGE}")
    return [np.frombuffer(data, "<f4", length, offset) for offset, length in places]


def download_heads(backbone: str) -> pathlib.Path:
    """Fetches the authors' 53 kB wheel without installing it, as it would bring PyTorch along."""
    file = huggingface_hub.cached_assets_path("plural-jax", "lpips") / f"{backbone}.pth"
    with filelock.FileLock(file.with_suffix(".lock")), tempfile.TemporaryDirectory() as folder:
        if file.exists():
            return file
        # pip knows the user's mirror, proxy and certificates.
        pip = [sys.executable, "-I", "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        if subprocess.run([*pip, "--dest", folder, LPIPS_PACKAGE], capture_output=True).returncode:
            raise InputError(
                f"pip could not download {LPIPS_PACKAGE}; give that package's "
                f"weights/v0.1/{backbone}.pth as --lpips-heads"
            )
        with zipfile.ZipFile(next(pathlib.Path(folder).glob("*.whl"))) as wheel:
            partial = file.with_suffix(".partial")
            partial.write_bytes(wheel.read(f"lpips/weights/v0.1/{file.name}"))
        return partial.replace(file)
