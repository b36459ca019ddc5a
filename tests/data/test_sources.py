import io
import pickle
import socket

import numpy as np
import pytest
from PIL import Image

from plural_jax import InputError
from plural_jax.config import picnet
from plural_jax.data.photos import read_rgb
from plural_jax.data.sources import SAMPLES, open_source
from plural_jax.training.picnet_job import build_examples

NAMES = ["a.JPG", "deep/er/b 1, café.png", "deep/c.jpeg"]
A, B, C = NAMES


@pytest.fixture
def folder(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    return tmp_path


def test_a_folder_is_searched_recursively(folder):
    (folder / "notes.txt").touch()
    assert list(open_source(str(folder), "data.train")) == [str(folder / n) for n in (A, C, B)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{A}\n{B}\n{C}\n", "utf-8"),
        (f"{A}\r\n{B}\r\n{C}", "utf-8-sig"),
        (f"{A}\r\n{B}\r\n{C}\r\n".replace("/", "\\"), "utf-16"),
        (f"# photos\n\n  {A} \n#{A}\n{B}\t\n\n{C}\n\n", "utf-8"),
        (f'"{A}"\n"{B}"\n\'{C}\'\n', "utf-8"),
        (f"{A} 0\n{B} 12\n{C} 3\n", "utf-8"),
        (f'path,label\n{A},cat\n"{B}",dog\n{C};bird\n', "utf-8"),
        (f"FOLDER/{A}\nFOLDER/{B}\nFOLDER/{C}\n", "utf-8"),
    ],
)
def test_a_list_as_people_save_it(folder, text, encoding):
    (folder / "list.txt").write_bytes(text.replace("FOLDER", str(folder)).encode(encoding))
    found = open_source(str(folder / "list.txt"), "data.train")
    assert list(found) == [str(folder / name) for name in NAMES]


def test_a_list_may_start_from_the_current_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "deep/list.txt").write_text(C)
    assert read_rgb(open_source("deep/list.txt", "data.train")[0]).shape == (8, 8, 3)


def test_an_empty_source_is_an_error(tmp_path):
    (tmp_path / "list.txt").write_text("\n")
    for path in (tmp_path, tmp_path / "list.txt"):
        with pytest.raises(InputError, match=r"data\.train.*holds no images"):
            open_source(str(path), "data.train")


def test_the_samples_are_colour_photos():
    for path in open_source(SAMPLES, "data.train"):
        photo = read_rgb(path)
        assert min(photo.shape[:2]) >= 256 and photo.std(2).mean() > 5


def examples_of(source, training=True, **fields):
    config = picnet.defaults()
    config.data.update(train=str(source), height=64, width=96, **fields)
    return build_examples(config, training)


@pytest.mark.parametrize(
    ("mode", "suffix", "size"),
    [
        ("L", "jpg", (900, 700)),
        ("P", "png", (500, 900)),
        ("RGBA", "webp", (20, 30)),
        ("LA", "png", (1, 1)),
        ("CMYK", "jpg", (3000, 70)),
    ],
)
def test_every_kind_of_image_trains(tmp_path, mode, suffix, size):
    Image.new("RGB", size, (102,) * 3).convert(mode).save(tmp_path / f"photo.{suffix}")
    example = examples_of(tmp_path).load(0, np.random.default_rng(0))
    assert (example["image"].shape, example["image"].dtype) == ((64, 96, 3), np.uint8)
    assert (example["hole"].shape, example["hole"].dtype) == ((64, 96, 1), bool)
    np.testing.assert_allclose(example["image"], 102, atol=2)


def test_a_rotated_photo_trains_upright(tmp_path):
    stored, exif = np.zeros((96, 64), np.uint8), Image.Exif()
    stored[:, :32], exif[0x0112] = 255, 6  # The stored left is the top.
    Image.fromarray(stored).save(tmp_path / "photo.jpg", exif=exif)
    image = examples_of(tmp_path).load(0, np.random.default_rng(0))["image"]
    assert image[:24].min() > 240 and image[40:].max() < 15


@pytest.fixture
def tfds(tmp_path, monkeypatch):
    """TFDS, with an empty data folder and no network."""
    import tensorflow_datasets as tfds

    def refuse(*arguments, **options):
        pytest.fail("the network was used")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("tensorflow_datasets.core.constants.DATA_DIR", str(tmp_path))
    return tfds


def prepare(tfds, folder, splits):
    """Writes an ArrayRecord set of flat grey images."""
    from array_record.python.array_record_module import ArrayRecordWriter

    features = tfds.features.FeaturesDict({"image": tfds.features.Image(), "label": np.int64})
    folder.mkdir(parents=True)
    for split, greys in splits.items():
        writer = ArrayRecordWriter(
            str(folder / f"greys-{split}.array_record-00000-of-00001"), "group_size:1"
        )
        for grey in greys:
            Image.new("RGB", (80, 80), (grey,) * 3).save(png := io.BytesIO(), "png")
            writer.write(features.serialize_example({"image": png.getvalue(), "label": 0}))
        writer.close()
    infos = [tfds.core.SplitInfo(name, [len(greys)], 0) for name, greys in splits.items()]
    tfds.folder_dataset.write_metadata(
        data_dir=folder, features=features, split_infos=infos, check_data=False
    )


def test_a_prepared_set_is_read_by_name_or_folder_and_split(tfds, tmp_path):
    prepare(tfds, tmp_path / "greys/1.0.0", {"train": [10, 20, 30], "validation": [200]})

    def greys(*source, **fields):
        examples, rng = examples_of(*source, **fields), np.random.default_rng(0)
        examples = pickle.loads(pickle.dumps(examples))  # As a worker process gets them.
        return [examples.load(i, rng)["image"].mean() for i in range(len(examples))]

    assert greys("greys") == greys(tmp_path / "greys/1.0.0") == [10, 20, 30]
    assert greys("greys", train_split="train[-2:]") == [20, 30]
    assert greys("greys", False, validation_split="validation") == [200]
    with pytest.raises(InputError, match=r"data\.train_split .*train, validation"):
        greys("greys", train_split="test")
    with pytest.raises(InputError, match="no image 'label', only image"):
        open_source("greys", "data.train", feature="label")


def test_without_imagenet_the_message_says_what_to_do(tfds):
    with pytest.raises(InputError) as error:
        open_source("imagenet2012", "data.train")
    message = str(error.value)
    assert "--config.data.train=" in message and "tfds build imagenet2012" in message
    assert len(message.splitlines()) < 7
