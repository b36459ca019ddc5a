import dataclasses
import json
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from plural_jax.evaluation import tally
from plural_jax.inference.model_file import ModelFile, write_model_file
from tests import tiny
from tests.evaluation import seeded

FIGURES = ("single", "ranked", "paper", "diversity", "telea", "intervals", "by_share")
PLAIN = ("--metrics", "l1,psnr,tv,ssim,gradient_ratio,spread")


def figures(results):
    return {key: results[key] for key in FIGURES}


def lines(folder):
    return [json.loads(line) for line in (folder / "images.jsonl").read_text().splitlines()]


@pytest.fixture
def model(tmp_path):
    architecture, weights = tiny.picnet_weights()
    file = ModelFile("picnet", dataclasses.asdict(architecture), (64, 64), weights)
    write_model_file(tmp_path / "tiny.safetensors", file)
    return ["--model", tmp_path / "tiny.safetensors"]


@pytest.fixture
def greys(write):
    """One truth of 100, and samples that miss it by 40, 30, 10 and 0."""
    for index, level in enumerate((140, 70, 110, 100)):
        outputs = write(f"outputs/x_{index:02d}.png", level)
    write("outputs/x_sheet.png", 0)
    return ["--data", write("truth/x.png", 100), "--outputs", outputs]


def test_each_protocol_picks_its_sample(evaluate, greys, tmp_path):
    (tmp_path / "outputs/x_scores.json").write_text("[0.2, 0.9, 0.5, 0.1]")
    results = evaluate(*greys, "--keep", 3, "--metrics", "l1,psnr,spread")
    assert [results[row]["l1"] for row in ("single", "ranked", "paper")] == [40, 30, 10]
    assert results["paper"]["psnr"] == pytest.approx(20 * np.log10(255 / 10))
    assert results["diversity"]["spread"] == pytest.approx((70 + 30 + 40 + 40 + 30 + 10) / 6)
    assert results["intervals"]["paper"]["l1"] == [10, 10]


def test_the_paper_protocol_counts_tv_against_a_sample(evaluate, write):
    checks = (100 + 8 * (np.indices((64, 64)).sum(0) % 2)).astype(np.uint8)
    write("outputs/x_00.png", checks)
    flags = ["--data", write("truth/x.png", 100), "--outputs", write("outputs/x_01.png", 110)]
    results = evaluate(*flags)
    assert (results["single"]["l1"], results["paper"]["l1"]) == (4, 10)


def test_without_scores_the_numbering_ranks_and_a_note_says_so(evaluate, greys):
    results = evaluate(*greys, *PLAIN)
    assert results["ranked"] == results["single"]
    assert results["paper"] == {"l1": 0, "psnr": 100, "tv": 0, "ssim": 1}
    assert "no scores" in results["notes"][0]
    assert "gradient_ratio has no value" in results["notes"][1]


def test_saved_samples_give_the_same_figures(evaluate, model, data, lpips_flags, tmp_path):
    flags = ["--data", data, "--masks", "wide", "--seed", 3, "--keep", 3, *lpips_flags]
    flags += ["--metrics", "l1,psnr,tv,ssim,gradient_ratio,spread,lpips,diversity_hole"]
    drawn = evaluate(*model, *flags, "--samples", 6, "--save-samples")
    assert drawn["single"] != drawn["ranked"] and drawn["diversity"]["diversity_hole"] > 0
    read = evaluate("--outputs", tmp_path / "out/samples", *flags, out="again")
    assert figures(read) == figures(drawn)
    flags += ["--masks", tmp_path / "out/masks"]
    assert figures(evaluate("--outputs", tmp_path / "out/samples", *flags)) == figures(drawn)


def test_only_the_seed_changes_an_images_figures(evaluate, model, data, tmp_path):
    flags = [*model, "--data", data, "--masks", "strokes", "--samples", 4, *PLAIN]
    one = evaluate(*flags, "--batch-size", 1, out="one")
    assert figures(evaluate(*flags, "--batch-size", 3)) == figures(one)
    assert evaluate(*flags, "--seed", 1)["single"] != one["single"]
    assert evaluate(*flags, "--samples", 1)["single"] == one["single"]
    evaluate(*flags, "--limit", 2)
    assert lines(tmp_path / "out") == lines(tmp_path / "one")[:2]


def test_fills_are_unblended_unless_asked(evaluate, model, data, tmp_path):
    flags = [*model, "--data", data, "--samples", 2, "--limit", 1, "--save-samples"]
    evaluate(*flags, out="raw")
    evaluate(*flags, "--blend", out="blended")
    files = ("raw/samples/a_00.png", "blended/samples/a_00.png", "data/a.png", "raw/masks/a.png")
    raw, blended, truth, mask = (np.array(Image.open(tmp_path / file)) for file in files)
    assert mask[16:48, 16:48].all() and np.count_nonzero(mask) == 32 * 32
    assert (raw == truth)[mask == 0].all() and (blended == truth)[mask == 0].all()
    assert (raw != blended).any()


def test_network_metrics_name_their_weights(evaluate, write, golden, lpips_flags, tmp_path):
    a, b = seeded.images()
    hole = np.zeros((64, 64), bool)
    hole[seeded.CROP] = True
    for name in "xy":
        flags = ["--data", write(f"truth/{name}.png", a), "--masks", write("holes/m.png", hole)]
        write(f"outputs/{name}_00.png", b)
        flags += ["--outputs", write(f"outputs/{name}_01.png", a)]
    inception = tmp_path / "inception.safetensors"
    save_file(seeded.inception(golden["inception_shapes"], 1000), inception)
    results = evaluate(*flags, *lpips_flags, "--inception-weights", inception, "--metrics", "all")
    expected = pytest.approx([golden["alex"]["whole"], golden["alex"]["crop"]], rel=1e-5)
    assert [results["single"][name] for name in ("lpips", "lpips_hole")] == expected
    assert [results["diversity"][name] for name in ("diversity", "diversity_hole")] == expected
    assert results["single"]["fid"] > 1e-3 and results["single"]["is"] == pytest.approx(1)
    assert [results["paper"][name] for name in ("fid", "kid")] == pytest.approx([0, 0], abs=1e-9)
    assert results["paper"]["gradient_ratio"] == 1
    assert "inception.safetensors" in results["weights"]["kid"]
    assert "alex.safetensors" in results["weights"]["diversity"]
    assert any("too few for FID" in note for note in results["notes"])


def test_figures_by_share(evaluate, write):
    for name, rows, level in (("a", 4, 102), ("b", 5, 104), ("c", 32, 150)):
        flags = ["--data", write(f"truth/{name}.png", 100)]
        flags += ["--outputs", write(f"outputs/{name}_00.png", level)]
        flags += ["--masks", write(f"holes/{name}_mask.png", np.indices((128, 128))[0] < 2 * rows)]
    bands = [(b["share"], b["images"], b["single"]["l1"]) for b in evaluate(*flags)["by_share"]]
    assert bands == [([0, 0.1], 2, 3), ([0.4, 0.5], 1, 50)]


def test_images_of_one_stem_keep_their_folders(evaluate, write):
    for folder, level in (("cats", 10), ("dogs", 200)):
        flags = ["--data", write(f"truth/{folder}/1.png", level)]
        flags += ["--outputs", write(f"outputs/{folder}/1_00.png", level + 5)]
    assert evaluate(*flags)["single"]["l1"] == 5


def test_bad_input_is_refused_by_name(refusal, greys, write, tmp_path):
    assert "not 'l2'" in refusal(*greys, "--metrics", "l1,l2")
    assert "--masks must be" in refusal(*greys, "--masks", "center-ish")
    assert "--limit must be" in refusal(*greys, "--limit", 0)
    assert "only one" in refusal(*greys, "--metrics", "kid")
    assert "as they are" in refusal(*greys, "--blend")
    assert "x_00.png is 64×64" in refusal(*greys, "--size", "96x64")
    assert "inside --data" in refusal(*greys, "--save-samples", out="truth/out")
    write("refused/samples/old_00.png", 0)
    assert "already holds files" in refusal(*greys, "--save-samples")
    (tmp_path / "outputs/x_scores.json").write_text("[1, 2]")
    assert "list of 4 numbers" in refusal(*greys)
    (tmp_path / "outputs/x_01.png").unlink()
    assert "x_01.png is missing" in refusal(*greys)
    write("truth/x.jpg", 0)
    assert "rename all but one" in refusal(*greys)


def test_a_missing_namesake_mask_is_not_replaced_by_another(refusal, model, data, write):
    write("holes/a.png", np.tri(64, dtype=bool))
    holes = write("holes/c.png", np.tri(64, dtype=bool))
    assert "b has none" in refusal(*model, "--data", data, "--masks", holes)


def test_memory_does_not_grow_by_an_image_for_each_image(evaluate, write):
    for index in range(200):
        flags = ["--data", write(f"truth/{index}.png", 9), "--metrics", "l1"]
        flags += ["--outputs", write(f"outputs/{index}_00.png", 7)]
    peaks = []
    for limit in (1, 20, 200):
        tracemalloc.start()
        evaluate(*flags, "--limit", limit)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 180 < 64 * 64


def test_the_interval_is_the_normal_one_for_normal_data():
    values = np.random.default_rng(1).normal(5, 2, 400)
    half = 1.96 * values.std() / 20
    assert tally.interval(values) == pytest.approx(
        values.mean() + np.array([-half, half]), abs=0.02
    )


def test_the_gradient_ratio_is_a_ratio_of_means():
    assert tally.ratio_terms(np.array([1.0, 5]), np.array([0.0, 12])).mean() == 0.5


def test_the_baselines_on_bsds500(evaluate, shared, write):
    photos = shared / "data/photos-val"
    for path in photos.glob("*.jpg"):
        outputs = write(f"outputs/{path.stem}_00.png", np.zeros((256, 256), np.uint8))
    results = evaluate("--data", photos, "--outputs", outputs, "--metrics", "l1,psnr")
    assert results["mean_colour"] == pytest.approx({"l1": 11.76, "psnr": 19.33}, abs=0.005)
    assert results["telea"] == pytest.approx({"l1": 8.62, "psnr": 20.77}, abs=0.005)
