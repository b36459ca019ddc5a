import os
import pathlib
from importlib import metadata

import pytest

# Set before JAX is imported, and inherited by the processes that tests start.
os.environ["JAX_PLATFORMS"] = os.environ.get("JAX_PLATFORMS", "cpu")
os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
# The tests spend their time compiling, which these make four times as fast.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
if metadata.version("jaxlib").startswith("0.10."):
    os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and PyTorch peers beside the checkout."""
    path = pathlib.Path(__file__).parents[2] / "shared"
    if not (path / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return path
