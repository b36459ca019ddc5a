import runpy

import pytest
from PIL import Image


def test_the_five_gaussian_example_reports_each_mode_and_plots(
    tmp_path, monkeypatch, capsys, pytestconfig
):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("sys.argv", ["", "--steps=20", f"--out={tmp_path / 'plot.png'}"])
    runpy.run_path(str(pytestconfig.rootpath / "examples/five_gaussians.py"), run_name="__main__")
    assert capsys.readouterr().out.count("% of the samples") == 5
    assert Image.open(tmp_path / "plot.png").width == 700
