import json

import numpy as np
import pytest
import skimage.data
from PIL import Image

import plural_jax
from plural_jax.cli import main
from plural_jax.config.loading import load_config
from plural_jax.inference.loading import BUNDLED
from plural_jax.inference.model_file import write_model_file
from plural_jax.training.loop import train_and_evaluate
from tests import tiny_translator

PHOTO = skimage.data.astronaut()[::4, ::4]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model_file("model", tiny_translator.model_file())
    (tmp_path / "in").mkdir()
    Image.fromarray(PHOTO[:32, :96]).save("in/strip.png")


def run(line):
    return main(line.split())


def read(path):
    return np.array(Image.open(path))


def test_a_folder_gives_what_each_image_gives_alone_and_goes_on_past_a_bad_one(tmp_path, capsys):
    Image.fromarray(PHOTO).save("in/a.jpg")
    Image.fromarray(255 - PHOTO).save("in/a.png")
    (tmp_path / "in/bad.png").write_bytes(b"")
    assert run("translate in --model model --out out --seed 3") == 1
    assert "bad.png" in capsys.readouterr().err
    assert len(list((tmp_path / "out").iterdir())) == 6
    for name, stem in (("a.jpg", "a.jpg"), ("a.png", "a.png"), ("strip.png", "strip")):
        alone = plural_jax.load("model").translate(f"in/{name}", seed=3)
        np.testing.assert_array_equal([read(f"out/{stem}_{m}.png") for m in (0, 1)], alone)
    assert read("out/strip_0.png").shape == (32, 96, 3)


def test_an_input_is_never_overwritten(capsys):
    Image.fromarray(PHOTO).save("in/strip_1.png")
    assert run("translate in --model model --out in") == 1
    assert "would overwrite an input" in capsys.readouterr().err
    np.testing.assert_array_equal(read("in/strip_1.png"), PHOTO)


def test_the_other_kind_of_model_gets_a_message(capsys):
    assert run(f"translate in --out out --model {BUNDLED}") == 1
    assert "use `plural-jax complete`" in capsys.readouterr().err
    assert run("complete in/strip.png --box 1,1,8,8 --model model --out out") == 1
    assert "use `plural-jax translate`" in capsys.readouterr().err


def test_an_imported_pix2pix_checkpoint_gives_pytorchs_pixels(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    tensors = {name: torch.tensor(t) for name, t in tiny_translator.narrow_pix2pix().items()}
    torch.save({f"module.{name}": t for name, t in tensors.items()}, "latest_net_G.pth")
    image = skimage.data.astronaut()[::2, ::2]
    Image.fromarray(image).save("photo.png")
    assert run("import . --out imported") == 0
    assert run("translate photo.png --model imported --out out --no-dropout") == 0

    unet = tiny_translator.narrow_peer(monkeypatch).UNet()
    unet.load_state_dict(dict(zip(unet.state_dict(), tensors.values(), strict=True)))
    output = unet(torch.tensor(image).permute(2, 0, 1)[None] / 127.5 - 1)
    expected = (output[0].permute(1, 2, 0).detach().numpy() + 1) * 127.5
    assert expected.std() > 5
    np.testing.assert_allclose(read("out/photo_0.png"), expected, atol=0.51)


def test_a_run_resumes_exactly_and_its_export_translates_as_it_does(tmp_path):
    def train(workdir, steps, **fields):
        config = load_config("one_to_many_quickstart")
        config.update(num_steps=steps, batch_size=1, log_every=1, **fields)
        config.model.update(width=2, depth=2, dropout_layers="1", discriminator_width=2)
        config.data.update(train="in", height=32, width=32)
        outcome = train_and_evaluate(config, workdir)
        rows = (tmp_path / workdir / "metrics.jsonl").read_text().splitlines()
        return outcome, [json.loads(row) for row in rows]

    outcome, unbroken = train("unbroken", 4)
    train("resumed", 2)
    assert train("resumed", 4)[1] == unbroken and len(unbroken) == 4
    preview = read(outcome.preview)
    np.testing.assert_array_equal(preview[:, -32:], PHOTO[:32, 64:96])
    assert preview.shape[1] // 32 == 5  # the source, two outputs and two targets
    with pytest.raises(plural_jax.InputError, match="scheme was 'cascading'"):
        train("resumed", 6, scheme="hybrid_fake")

    assert run("export resumed --out exported") == 0
    ours, theirs = (plural_jax.load(path).translate(PHOTO) for path in ("exported", "unbroken"))
    np.testing.assert_array_equal(ours, theirs)
