import contextlib
import dataclasses
import itertools
import subprocess
import sys

import numpy as np
import pytest

from plural_jax import InputError
from plural_jax.data import pipeline
from plural_jax.data.cache import DecodedCache


@dataclasses.dataclass
class Numbers:
    count: int = 12
    corrupt: tuple = ()

    def __len__(self):
        return self.count

    def load(self, index, rng):
        if index in self.corrupt:
            raise InputError(f"{index}.jpg is damaged")
        return {"number": np.array(index), "random": np.array(rng.random())}


def stream(examples, batches, seed=0, **options):
    with contextlib.closing(pipeline.training_batches(examples, 4, seed, **options)) as iterator:
        taken = list(itertools.islice(iterator, batches))
    return {name: np.stack([batch[name] for batch in taken]) for name in taken[0]}


def test_each_epoch_is_a_new_order_with_new_randomness():
    found = stream(Numbers(), 6)
    first, second = found["number"].reshape(2, 12).tolist()
    assert sorted(first) == sorted(second) == list(range(12)) and first != second
    assert len(np.unique(found["random"])) == 24
    assert stream(Numbers(), 3, seed=1)["number"].ravel().tolist() != first


@pytest.mark.parametrize("workers", [0, 2])
def test_a_resumed_process_reads_its_share_of_the_same_stream(workers):
    whole = stream(Numbers(), 9)
    share = stream(Numbers(), 7, start=8, process=1, processes=2, workers=workers)
    for name in ("number", "random", "index"):
        np.testing.assert_array_equal(share[name], whole[name][2:, 1::2])


def test_a_corrupt_file_is_named_once_and_replaced(caplog):
    clean, found = stream(Numbers(), 9)["number"], stream(Numbers(corrupt=(5,)), 9)["number"]
    assert 5 not in found
    np.testing.assert_array_equal(found[clean != 5], clean[clean != 5])
    assert caplog.text.count("5.jpg is damaged") == 1


def test_files_that_all_go_bad_end_the_stream():
    with pytest.raises(InputError, match="in a row"):
        stream(Numbers(2, corrupt=(0, 1)), 1)


def test_a_mostly_corrupt_source_is_an_error():
    def check(examples):
        rng = np.random.default_rng(0)
        pipeline.check_readable(len(examples), lambda i: examples.load(i, rng), "data.train")

    check(Numbers(1000, corrupt=tuple(range(300))))
    with pytest.raises(InputError, match=r"data\.train is mostly unreadable.*jpg"):
        check(Numbers(1000, corrupt=tuple(range(300, 1000))))


def test_the_cache_keeps_what_fits():
    cache, decoded = DecodedCache(megabytes=2), []
    for key in [0, 1, 2] * 2:
        cache.get(key, lambda key=key: decoded.append(key) or np.zeros(2**20, np.uint8))
    assert decoded == [0, 1, 2, 2]


def test_the_data_package_does_not_import_jax():
    code = "import sys, plural_jax.data.pipeline, plural_jax.data.masked_photos\n"
    subprocess.run([sys.executable, "-c", code + "assert 'jax' not in sys.modules"], check=True)
