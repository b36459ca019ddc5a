"""Reads the checkpoints of the released PICNet, and of PyTorch pix2pix."""

import dataclasses
import io
import pickle
import warnings
from collections.abc import Mapping

import numpy as np
from etils import epath

from plural_jax.errors import InputError
from plural_jax.inference.model_file import ModelFile

# Every released PICNet was trained at this size, which its checkpoints do not record.
_PICNET_SIZE = (256, 256)


def import_checkpoints(folder: epath.PathLike) -> ModelFile:
    """Converts a folder's `latest_net_E.pth`, `_G` and `_D`; or, for pix2pix, its `_G` alone."""
    folder = epath.Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: name the one that holds latest_net_G.pth")
    networks = {"G": _read_network(folder, "G")}
    if any(name.startswith("model.") for name in networks["G"]):
        from plural_jax.one_to_many.released import convert as convert_pix2pix

        unet, weights = convert_pix2pix(networks)
        return ModelFile("one_to_many", dataclasses.asdict(unet), (unet.stride,) * 2, weights)

    from plural_jax.picnet.released import convert

    architecture, weights = convert(networks | {net: _read_network(folder, net) for net in "ED"})
    return ModelFile("picnet", dataclasses.asdict(architecture), _PICNET_SIZE, weights)


def _read_network(folder: epath.Path, network: str) -> dict[str, np.ndarray]:
    path = folder / f"latest_net_{network}.pth"
    if not path.exists():
        raise InputError(f"{folder} lacks {path.name}")
    try:
        import torch
    except ImportError:
        raise InputError("importing needs PyTorch: pip install 'torch>=2.6'") from None
    file = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):
            tensors = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} is damaged, or holds pickled objects besides tensors, which are never run"
        ) from None
    except Exception:  # Damage surfaces as almost any kind of error.
        raise InputError(f"{path} is truncated, or is not a PyTorch checkpoint") from None
    if not isinstance(tensors, Mapping) or not all(map(torch.is_tensor, tensors.values())):
        raise InputError(f"{path} is not a state dict: it should map names to tensors")
    plain = {
        str(name).removeprefix("module."): tensor.detach().float().numpy()
        for name, tensor in tensors.items()
    }
    if len(plain) < len(tensors):
        raise InputError(f"{path} holds a key both with and without the prefix `module.`")
    return plain
