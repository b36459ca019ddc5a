import json
import pathlib

import pytest


@pytest.fixture(scope="session")
def golden():
    return json.loads(pathlib.Path(__file__).with_name("golden.json").read_text())
