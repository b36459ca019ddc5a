import itertools
import pickle

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from plural_jax import InputError
from plural_jax.evaluation import lpips, weight_files
from plural_jax.evaluation.inception import Inception
from plural_jax.evaluation.settings import Settings
from tests.evaluation import seeded


def skip_unless_downloaded(name):
    if not isinstance(huggingface_hub.try_to_load_from_cache(name, "model.safetensors"), str):
        pytest.skip(f"needs {name}, which `plural-jax evaluate --metrics all` downloads")


def seeded_lpips(golden, backbone):
    tensors = seeded.backbone(golden[backbone]["shapes"])
    return lpips.Lpips(backbone, tensors, seeded.heads(golden[backbone]["widths"]), "seeded")


def check_lpips(network, expected):
    a, b = seeded.images()
    hole = np.zeros((64, 64), bool)
    hole[seeded.CROP] = np.eye(51, 37) + np.eye(51, 37, -14)
    assert network(a, b) == pytest.approx(expected["whole"], rel=1e-5)
    assert network(a, b, hole) == pytest.approx(expected["crop"], rel=1e-5)
    assert network(a, a) == 0


def check_inception(network, expected):
    pooled, probabilities = network(seeded.images()[0])
    np.testing.assert_allclose(pooled[::128], expected["pooled"], atol=1e-4)
    np.testing.assert_allclose(np.log(probabilities[::100]), expected["log_p"], atol=1e-4)


@pytest.mark.parametrize("backbone", ["vgg", "alex"])
def test_lpips_matches_the_authors_package(golden, backbone):
    check_lpips(seeded_lpips(golden, backbone), golden[backbone])


def test_pretrained_lpips_matches_the_authors_package(golden):
    skip_unless_downloaded(Settings.lpips_weights)
    if not (huggingface_hub.cached_assets_path("plural-jax", "lpips") / "vgg.pth").exists():
        pytest.skip("needs the LPIPS heads, which `plural-jax evaluate --metrics lpips` downloads")
    check_lpips(lpips.Lpips.load(), golden["vgg_pretrained"])


@pytest.mark.parametrize("classes", [1000, 1008])
def test_inception_matches_torchvision_and_pytorch_fid(golden, classes, tmp_path):
    tensors = seeded.inception(golden["inception_shapes"], classes)
    save_file(tensors, tmp_path / "model.safetensors")
    network = Inception.load(str(tmp_path))
    check_inception(network, golden[f"inception_{classes}"])
    assert ("the 2015" in network.name) == (classes == 1008)


def test_pretrained_inception_matches_timm(golden):
    skip_unless_downloaded(Settings.inception_weights)
    check_inception(Inception.load(), golden["inception_pretrained"])


def test_mean_distance_is_the_mean_over_pairs(golden):
    network = seeded_lpips(golden, "alex")
    a, b = seeded.images()
    images = [a, b, a[::-1]]
    expected = np.mean([network(*pair) for pair in itertools.combinations(images, 2)])
    assert lpips.mean_distance([network.embed(x) for x in images]) == pytest.approx(expected, 1e-5)
    assert lpips.mean_distance([network.embed(a)] * 3) == 0


@pytest.mark.parametrize(("pixel", "box"), [((0, 0), (0, 32, 0, 32)), ((63, 30), (32, 64, 14, 46))])
def test_a_small_hole_gets_a_box_that_lpips_can_take(pixel, box):
    hole = np.zeros((64, 64), bool)
    hole[pixel] = True
    assert lpips.bounding_box(hole) == box


def test_pickles_and_other_networks_are_refused(tmp_path):
    pickled, other = tmp_path / "vgg.pth", tmp_path / "other.safetensors"
    pickled.write_bytes(pickle.dumps({"lin0.model.1.weight": [1.0] * 64}))
    save_file({"features.0.weight": np.zeros(3, np.float32)}, other)
    with pytest.raises(InputError, match="is not weights/v0"):
        weight_files.read_heads("vgg", str(pickled))
    with pytest.raises(InputError, match="not a safetensors file"):
        lpips.Lpips.load(str(pickled))
    with pytest.raises(InputError, match="neither"):
        lpips.Lpips.load(str(other))
    with pytest.raises(InputError, match="does not hold Inception"):
        Inception.load(str(other))
    with pytest.raises(InputError, match="is not a file"):
        Inception.load(str(tmp_path / "missing.safetensors"))
