import itertools

import numpy as np
import pytest
from scipy import special

from plural_jax.evaluation import distributions
from tests.evaluation import seeded


@pytest.fixture
def on_disk(tmp_path):
    numbers = itertools.count()

    def write(vectors):
        file = distributions.FeatureFile(tmp_path / str(next(numbers)), len(vectors))
        for place in reversed(range(len(vectors))):
            file.write(place, vectors[place])
        return file

    return write


def all_terms(on_disk, count, **options):
    true, false, logits = seeded.features(count, **options)
    true, false = on_disk(true), on_disk(false)
    return {
        "fid": distributions.frechet_distance(true, false),
        "kid": distributions.kernel_distance(true, false),
        "is": distributions.inception_score(on_disk(special.softmax(logits, axis=1))),
    }


@pytest.mark.parametrize("count", [12, 300])  # fewer images than features, and more
def test_figures_match_pytorch_fid_and_torch_fidelity(golden, on_disk, count):
    figures = {name: terms.mean() for name, terms in all_terms(on_disk, count).items()}
    assert figures == pytest.approx(golden[f"distributions_{count}"], rel=1e-6)


def test_blocks_leave_fid_exact_and_kid_and_is_close(golden, on_disk, monkeypatch):
    monkeypatch.setattr(distributions, "BLOCK", 70)
    terms, expected = all_terms(on_disk, 300), golden["distributions_300"]
    assert terms["fid"].mean() == pytest.approx(expected["fid"], rel=1e-6)
    assert terms["kid"].mean() == pytest.approx(expected["kid"], rel=0.02)
    assert terms["is"].mean() == pytest.approx(expected["is"], rel=0.03)


def test_identical_sets_are_at_no_distance(on_disk):
    for features in (on_disk(seeded.features(9)[0]), on_disk(np.ones((3, 4)))):
        assert distributions.frechet_distance(features, features) == pytest.approx(0, abs=1e-9)
        assert distributions.kernel_distance(features, features) == pytest.approx(0, abs=1e-9)


def test_the_terms_predict_how_much_a_figure_varies_between_data_sets(on_disk):
    runs = [all_terms(on_disk, 100, seed=seed) for seed in range(100)]
    for name in runs[0]:
        observed = np.std([run[name].mean() for run in runs])
        predicted = np.mean([run[name].std() / np.sqrt(100) for run in runs])
        assert predicted == pytest.approx(observed, rel=0.2), name
