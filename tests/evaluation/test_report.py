import shlex
import shutil

import pytest

from plural_jax import cli

MARKUP = '<img src=x onerror="alert(1)"> & {{7}} é'


@pytest.fixture
def flags(write):
    for name, level in (("worst", 190), (MARKUP, 120), ("best", 101)):
        data = write(f"it's <b>data/{name}.png", 100)
        outputs = write(f"outputs/{name}_00.png", level)
    return ["--data", data, "--outputs", outputs, "--masks", "wide", "--size", "64", "--seed", 2]


def test_the_report_in_a_browser(evaluate, flags, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    results = evaluate(*flags)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "out/report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("h3 bdi").all_text_contents() == ["best", MARKUP, "worst"]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert widths == [64] * 21
        rows = page.locator("#figures th[scope=row]").all_text_contents()
        assert rows == ["Single", "Ranked", "Paper", "Mean colour", "Telea"]
        assert page.locator("#figures th + td").first.inner_text().startswith("37.00")
        assert page.locator("#shares tbody th[scope=rowgroup]").count() == len(results["by_share"])
        assert page.locator("pre").text_content() == results["command"]


def test_the_recorded_command_repeats_the_run(evaluate, flags, tmp_path):
    command = evaluate(*flags)["command"]
    first = (tmp_path / "out/metrics.json").read_text()
    shutil.rmtree(tmp_path / "out")
    assert cli.main(shlex.split(command)[1:]) == 0
    assert (tmp_path / "out/metrics.json").read_text() == first
