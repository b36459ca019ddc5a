import pytest

import plural_jax
from tests import tiny_completer


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return plural_jax.load(tiny_completer.write(tmp_path_factory.mktemp("model")))
