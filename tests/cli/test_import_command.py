import pathlib

import numpy as np
import pytest
from PIL import Image

import plural_jax
from plural_jax import cli
from plural_jax.inference.model_file import flatten, read_model_file
from tests import tiny_translator
from tests.reference import recipe

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def networks():
    return {net: as_tensors(recipe.state_dict(net)) for net in "EGD"}


def as_tensors(arrays):
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def convert(folder, networks, prefix="", **options):
    for net, tensors in networks.items():
        named = {prefix + name: tensor for name, tensor in tensors.items()}
        torch.save(named, folder / f"latest_net_{net}.pth", **options)
    return cli.main(["import", str(folder), "--out", str(folder / "model.safetensors")])


def test_an_imported_checkpoint_gives_the_peers_pixels(networks, tmp_path, monkeypatch):
    from benchmarks.peers import picnet_torch as peer

    monkeypatch.chdir(tmp_path)
    assert convert(tmp_path, networks, "module.", _use_new_zipfile_serialization=False) == 0
    coarse = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    photo = Image.fromarray(coarse).resize((256, 256))
    photo.save("photo.png")
    options = "--model model.safetensors --temperature 0 --no-blend --samples 1 --out ."
    assert cli.main(f"complete photo.png --box 50,70,128,100 {options}".split()) == 0

    image = torch.from_numpy(np.array(photo)).permute(2, 0, 1)[None] / 127.5 - 1
    visible = torch.ones(1, 1, 256, 256)
    visible[..., 70:170, 50:178] = 0
    monkeypatch.setattr(torch, "randn", torch.zeros)
    output, _ = peer.complete(networks, image, visible, samples=1)
    expected = (output[0].permute(1, 2, 0).numpy() + 1) * 127.5
    assert expected[70:170, 50:178].std() > 10
    np.testing.assert_allclose(Image.open("photo_00.png"), expected, atol=1)


def test_pix2pix_imports_alike_from_either_format_and_prefix(tmp_path):
    generator, weights = {"G": as_tensors(tiny_translator.narrow_pix2pix())}, []
    for prefix, is_new in (("", True), ("module.", False)):
        assert convert(tmp_path, generator, prefix, _use_new_zipfile_serialization=is_new) == 0
        weights.append(dict(flatten(read_model_file(tmp_path / "model.safetensors").weights)))
    np.testing.assert_equal(*weights)
    first = generator["G"]["model.model.0.weight"].numpy().transpose(2, 3, 1, 0)
    assert any(np.array_equal(first, weight) for weight in weights[0].values())
    assert plural_jax.load(tmp_path / "model.safetensors").size == (256, 256)


@pytest.mark.parametrize("fault", ["missing", "unused", "absent"])
def test_a_missing_or_unused_key_or_file_is_named(networks, tmp_path, capsys, fault):
    key = "block0.conv1.module.bias"
    changed, message = {
        "missing": ({k: v for k, v in networks["E"].items() if k != key}, key),
        "unused": (networks["E"] | {"extra.weight": torch.ones(1)}, "extra.weight"),
        "absent": (None, "lacks latest_net_E.pth"),
    }[fault]
    assert convert(tmp_path, {n: t for n, t in (networks | {"E": changed}).items() if t}) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model.safetensors").exists()


def test_pickled_code_is_not_run(tmp_path, capsys):
    class TouchesAFile:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    assert convert(tmp_path, {"G": {"weight": TouchesAFile()}}) == 1
    assert "never run" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()
