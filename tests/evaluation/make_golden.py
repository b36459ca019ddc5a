"""Writes golden.json with the well-known implementations. Nothing here imports plural_jax.

pip install lpips==0.1.4 pytorch-fid==0.3.0 torch-fidelity==0.4.0 timm
python -m tests.evaluation.make_golden
"""

import json
import pathlib
from unittest import mock

import lpips
import numpy as np
import timm
import torch
import torchvision
from pytorch_fid import fid_score, inception
from scipy import linalg
from torch_fidelity import metric_isc, metric_kid

from tests.evaluation import seeded


def as_batch(image):
    return torch.tensor(image).permute(2, 0, 1)[None] / 127.5 - 1


def load(module, tensors):
    result = module.load_state_dict({k: torch.tensor(v) for k, v in tensors.items()}, strict=False)
    assert not result.unexpected_keys


def kernel_shapes(module, prefix=""):
    convs = [(n, m) for n, m in module.named_modules() if isinstance(m, torch.nn.Conv2d)]
    return {prefix + name.removesuffix(".conv"): list(m.weight.shape) for name, m in convs}


def lpips_values(net, pretrained):
    model = lpips.LPIPS(net=net, pnet_rand=True, verbose=False)
    # The package files torchvision's numbered layers under five slices.
    trunk = torch.nn.ModuleDict(
        {index: layer for part in model.net.children() for index, layer in part.named_children()}
    )
    shapes = kernel_shapes(trunk, "features.")
    if pretrained:
        trunk.load_state_dict(timm.create_model("vgg16.tv_in1k", True).features.state_dict())
    else:
        load(torch.nn.ModuleDict({"features": trunk}), seeded.backbone(shapes))
        for layer, head in zip(model.lins, seeded.heads(model.chns), strict=True):
            layer.model[1].weight.copy_(torch.tensor(head)[None, :, None, None])
    a, b = seeded.images()
    return {
        "shapes": shapes,
        "widths": model.chns,
        "whole": model(as_batch(a), as_batch(b)).item(),
        "crop": model(as_batch(a[seeded.CROP]), as_batch(b[seeded.CROP])).item(),
    }


def inception_values(model, bias=True):
    image = as_batch(seeded.images()[0])
    image = torch.nn.functional.interpolate(image, (299, 299), mode="bilinear")
    head, model.fc = model.fc, torch.nn.Identity()
    pooled = model.eval()(image)[0]
    logits = head(pooled) if bias else head.weight @ pooled
    return {"pooled": pooled[::128].tolist(), "log_p": logits.log_softmax(0)[::100].tolist()}


def distribution_values(count):
    true, false, logits = (x.astype(np.float64) for x in seeded.features(count))
    moments = [m for x in (true, false) for m in (x.mean(0), np.cov(x, rowvar=False))]
    # pytorch-fid still passes an argument that SciPy has dropped.
    with mock.patch.object(fid_score, "linalg") as old:
        old.sqrtm = lambda matrix, disp: (linalg.sqrtm(matrix), None)
        fid = fid_score.calculate_frechet_distance(*moments)
    kernels = [metric_kid.kernel_poly(*p) for p in ((true, true), (true, false), (false, false))]
    score = metric_isc.isc_features_to_metric(torch.tensor(logits), splits=1)
    return {
        "fid": fid,
        "kid": metric_kid.mmd2(*kernels, mmd_est="u-statistic"),
        "is": score["inception_score_mean"],
    }


@torch.no_grad()
def main():
    plain = torchvision.models.inception_v3(aux_logits=False, init_weights=False)
    with (
        mock.patch.object(inception, "load_state_dict_from_url"),
        mock.patch.object(torch.nn.Module, "load_state_dict"),
    ):
        old = inception.fid_inception_v3()
    shapes = kernel_shapes(plain)
    load(plain, seeded.inception(shapes, 1000))
    load(old, seeded.inception(shapes, 1008))
    golden = {
        "vgg": lpips_values("vgg", False),
        "alex": lpips_values("alex", False),
        "vgg_pretrained": lpips_values("vgg", True),
        "inception_shapes": shapes,
        "inception_1000": inception_values(plain),
        "inception_1008": inception_values(old, bias=False),
        "inception_pretrained": inception_values(timm.create_model("inception_v3.tv_in1k", True)),
        "distributions_12": distribution_values(12),
        "distributions_300": distribution_values(300),
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in golden.items())
    pathlib.Path(__file__).with_name("golden.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
