"""Paired data, as a config describes it."""

import io
import pickle

import numpy as np
import pytest
from PIL import Image

from plural_jax import InputError
from plural_jax.config.loading import load_config, override
from plural_jax.data import derived
from plural_jax.training.one_to_many_job import build_examples, build_method

NOISE = np.random.default_rng(0).integers(0, 256, (72, 72, 3), np.uint8)


def flat(*levels, width=32):
    return Image.fromarray(np.hstack([np.full((32, width, 3), n, np.uint8) for n in levels]))


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def examples(train, training=True, generators=2, **data):
    config = load_config("one_to_many_quickstart")
    config.model.generators = generators
    override(config, {f"data.{name}": str(v) for name, v in (data | {"train": train}).items()})
    return pickle.loads(pickle.dumps(build_examples(config, training)))


def levels(pairs):
    loaded = (pairs.load(i, np.random.default_rng(i)) for i in range(len(pairs)))
    return [[round(image.mean()) for image in (one["source"], *one["targets"])] for one in loaded]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [10, 20, 30]),
        ({"panels": "B2|A|B"}, [20, 30, 10]),
        ({"panels": "B, unused, A", "generators": 1}, [30, 10]),
    ],
)
def test_a_strips_panels_come_in_the_order_given(tmp_path, fields, expected):
    save(flat(10, 20, 30), tmp_path / "a.png")
    assert levels(examples(tmp_path, **fields)) == [expected]


def test_any_number_of_targets_and_any_shape_of_panel(tmp_path):
    save(flat(1, 2, 3, 4, width=48), tmp_path / "a.png")
    assert levels(examples(tmp_path, generators=3, panel_aspect=1.5)) == [[1, 2, 3, 4]]


@pytest.mark.parametrize(("generators", "panels"), [(2, 2), (2, 6), (1, 3), (1, 4), (2, 1)])
def test_a_strip_that_does_not_fit_is_named_even_if_it_divides_evenly(tmp_path, generators, panels):
    for name in "abc":
        save(flat(*range(generators + 1)), tmp_path / f"{name}.png")
    save(flat(*range(panels)), tmp_path / "odd one.png")
    with pytest.raises(
        InputError, match=rf"odd one\.png is {32 * panels}×32.* {generators + 1} pa"
    ):
        examples(tmp_path, generators=generators)


def test_a_turned_strip_fits_and_a_corrupt_one_is_left_for_the_pipeline_to_skip(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    save(flat(10, 20, 30).rotate(90, expand=True), tmp_path / "a.png", exif=exif)
    assert levels(examples(tmp_path)) == [[10, 20, 30]]
    (tmp_path / "b.png").write_bytes(b"not an image")
    pairs = examples(tmp_path)
    with pytest.raises(InputError, match=r"b\.png"):
        levels(pairs)


@pytest.fixture
def parallel(tmp_path):
    for folder, suffix, level in (("A", "png", 10), ("B", "BMP", 20), ("B2", "tif", 30)):
        # With their suffixes, these two sort differently from one folder to the next.
        save(flat(level), tmp_path / folder / f"x.{suffix}")
        save(flat(level + 1, width=50), tmp_path / folder / f"x.q.{suffix}")
    return tmp_path


def test_parallel_folders_are_matched_by_name(parallel):
    assert levels(examples(parallel)) == [[10, 20, 30], [11, 21, 31]]
    assert levels(examples(parallel, parts="B2,A,B"))[0] == [30, 10, 20]
    assert levels(examples(f"{parallel}/B,{parallel}/A", generators=1))[0] == [20, 10]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("A/alone.png", r"A/alone\.png has no partner in .*/B$"),
        ("B2/alone.png", r"B2/alone\.png has no partner in .*/A$"),
        ("A/x.jpg", r"x\.jpg and .*x\.png have the same name"),
    ],
)
def test_a_file_without_one_partner_is_named(parallel, extra, message):
    save(flat(0), parallel / extra)
    with pytest.raises(InputError, match=message):
        examples(parallel)


def test_tfds_holds_strips_or_one_feature_for_each_panel(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds
    from array_record.python.array_record_module import ArrayRecordWriter

    images = {"image": flat(1, 2, 3), "photo": flat(50), "labels": flat(60)}
    features = tfds.features.FeaturesDict({name: tfds.features.Image() for name in images})
    for name, image in images.items():
        image.save(png := io.BytesIO(), "png")
        images[name] = png.getvalue()
    (folder := tmp_path / "pairs/1.0.0").mkdir(parents=True)
    writer = ArrayRecordWriter(f"{folder}/pairs-train.array_record-00000-of-00001", "group_size:1")
    writer.write(features.serialize_example(images))
    writer.close()
    splits = [tfds.core.SplitInfo("train", [1], 0)]
    tfds.folder_dataset.write_metadata(
        data_dir=folder, features=features, split_infos=splits, check_data=False
    )
    monkeypatch.setattr("tensorflow_datasets.core.constants.DATA_DIR", str(tmp_path))
    assert levels(examples("pairs")) == [[1, 2, 3]]
    assert levels(examples("pairs", generators=1, parts="labels,photo")) == [[60, 50]]


def test_every_image_of_a_sample_gets_the_same_crop_and_flip(tmp_path):
    save(Image.fromarray(np.hstack([NOISE, NOISE, 255 - NOISE])), tmp_path / "a.png")
    views = {
        (y, x, way): NOISE[y : y + 64, x : x + 64][:, ::way]
        for y, x in np.ndindex(9, 9)
        for way in (1, -1)
    }
    pairs, seen = examples(tmp_path), []
    for seed in range(20):
        example = pairs.load(0, np.random.default_rng(seed))
        source = example["source"]
        np.testing.assert_array_equal(example["targets"], [source, 255 - source])
        seen += [place for place, view in views.items() if np.array_equal(view, source)]
    assert len(seen) == 20 and all(len(set(values)) > 1 for values in zip(*seen, strict=True))


def test_a_plain_photo_gives_its_own_source_and_targets_and_validation_sees_all_of_it(tmp_path):
    photo = NOISE[:64, :64]
    save(Image.fromarray(photo), tmp_path / "a.png")
    example = examples(tmp_path, False, panels="photo").load(0, np.random.default_rng(0))
    np.testing.assert_array_equal(example["source"], derived.grey(photo))
    np.testing.assert_array_equal(example["targets"], [photo, derived.oil(photo)])


def test_the_similar_photo_is_the_nearest_other_one(tmp_path):
    for name, level in zip("abcd", (10, 200, 30, 170), strict=True):
        save(flat(level, 255), tmp_path / f"{name}.png")
    found = levels(examples(tmp_path, panels="B,A", derive="B2=similar"))
    assert found == [[255, 10, 30], [255, 200, 170], [255, 30, 10], [255, 170, 200]]


def test_held_out_samples_never_train(tmp_path):
    for level in range(10):
        save(flat(level, 0, 0), tmp_path / "train" / f"{level}.png")
    save(flat(99, 0, 0), tmp_path / "val" / "a.png")

    def sources(training, validation):
        return [row[0] for row in levels(examples(tmp_path, training, validation=validation))]

    assert (sources(True, "20%"), sources(False, "20%")) == ([1, 2, 3, 4, 6, 7, 8, 9], [0, 5])
    assert (sources(True, tmp_path / "val"), sources(False, tmp_path / "val")) == (
        [*range(10)],
        [99],
    )


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("scheme", "hybrid", "scheme must be one of hybrid_fake"),
        ("model.generators", "3", "needs B3"),
        ("data.height", "80", "data.height .* multiple of 32"),
        ("data.derive", "A=gray", "data.derive .* grey"),
        ("data.parts", "x,y", "data.parts"),
        ("data.validation", "100%", "data.validation"),
        ("data.crop", "2", "data.crop"),
        ("data.train", "", "data.train is not set"),
    ],
)
def test_a_wrong_value_is_named(field, value, message):
    config = load_config("one_to_many_quickstart")
    override(config, {field: value})
    with pytest.raises(InputError, match=message):
        build_method(config)
        build_examples(config, training=True)


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("one_to_many_edges", "shoes/val"),
        ("one_to_many_views", "views"),
        ("one_to_many_grey", "scenes/part3"),
        ("pix2pix_facades", "facades/val"),
    ],
)
def test_each_config_reads_its_public_data(shared, name, folder):
    config = load_config(name)
    config.data.train = str(shared / "data" / folder)
    count = build_method(config).architecture.generators
    example = build_examples(config, training=True).load(0, np.random.default_rng(0))
    assert example["source"].shape == (256, 256, 3)
    assert example["targets"].shape == (count, 256, 256, 3)
    if name == "one_to_many_edges":  # The source is the drawing, not the photo.
        assert example["source"].mean() > 240 > example["targets"][0].mean()
