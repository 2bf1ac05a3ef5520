"""The page of one model, from the command to a browser, on a desk and on a phone."""

import csv
import json
import shlex
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from browsing import chromium  # noqa: F401 (the fixture `browser`)
from helpers import cli
from test_report import visit

import gaexp
from gaexp.reports.figures import style
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.model_page import model_page
from gaexp.reports.page import Page, Picture, Section, Table
from gaexp.reports.rendering import render
from gaexp.tracking.store import Store

TARGET = "<i>rate</i> $v$"
SECRET = 7.123456  # an input's cell
# The size in pixels of an 8-point letter. A figure that is restacked for phones has more dots.
SMALLEST_LETTERS = """images => Math.min(...images.map(image => {
    const inches = image.naturalWidth / (image.currentSrc === image.src ? 150 : 210);
    return 8 / 72 * image.width / inches;
}))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory, empty_database):
    """The page that the summary of a fit of rate = 4·S / (2 + S) + 0.1·heat points to."""
    folder, rng = tmp_path_factory.mktemp("model"), np.random.default_rng(0)
    (folder / "runs").mkdir()
    (folder / "runs/mlflow.db").write_bytes(empty_database)
    level, heat, spare = rng.uniform(0.5, 9, (3, 400))
    level[50] = SECRET
    rate = 4 * level / (2 + level) + 0.1 * heat + rng.normal(0, 0.01, 400)
    with (folder / "rates.csv").open("w", newline="") as file:
        rows = zip(level, heat, spare, ["A"] * 400, rate, strict=True)
        csv.writer(file).writerows([("S", "heat", "spare", "lab", TARGET), *rows])
    table = "problem=csv", "problem.path=rates.csv", f"problem.target='{TARGET}'"
    printed = cli(*table, "network.formula='a*S/(b+S) + c*heat'", cwd=folder).stdout
    command = printed.partition("The model on one page:")[2].splitlines()[0]
    return Path(cli(*shlex.split(command)[3:], cwd=folder).stdout.splitlines()[-1])


def blocks_of(page):
    return {section.title: section.blocks for section in page.sections}


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_leads_with_the_formula_and_fits_the_screen(report, browser, width):
    page, asked = visit(browser, report.as_uri())
    page.set_viewport_size({"width": width, "height": 800})
    page.reload()
    titles = page.locator("h2").all_inner_texts()
    assert titles == ["Formula", "Errors", "Predictions", "Inputs", "Network", "Data", "Search"]
    assert page.locator("math mi").first.text_content() == TARGET and not page.locator("i").count()
    assert page.locator("mfrac").count() == 2
    name, value, error = page.locator("table").first.locator("tr").nth(1).inner_text().split()
    assert name == "a" and abs(float(value) - 4) < 4 * float(error) < 0.05
    text = page.inner_text("body")
    assert "does not use spare" in text and "Left out column 'lab'" in text

    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.eval_on_selector_all(
        ".scrolls", "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    assert page.locator("img").count() == 7
    assert page.eval_on_selector_all("img", SMALLEST_LETTERS) > 9
    assert {each for each in asked if not each.startswith("data:")} == {report.as_uri()}
    page.close()


def test_every_file_is_downloaded_from_the_page_alone(report, browser, tmp_path):
    """A phone is the harder case: it shows the narrow figures, and must download the wide ones."""
    page, _ = visit(browser, Path(shutil.copy(report, tmp_path)).as_uri())
    page.set_viewport_size({"width": 390, "height": 800})
    downloads = {}
    for link in page.locator("a[download]").all():
        with page.expect_download() as download:
            link.click()
        downloads[download.value.suggested_filename] = download.value.path().read_bytes()
        page.wait_for_timeout(100)  # Chromium drops downloads beyond ten a second
    folder = report.with_name(f"{report.stem}-files")
    assert downloads == {path.name: path.read_bytes() for path in folder.iterdir()}
    assert {"network.pdf", "effects.png", "formula.tex", "table-1.csv"} <= downloads.keys()
    assert 'download="predictions.csv.gz"' in report.read_text()
    page.close()


def test_section_links_work_in_a_sandbox_like_mlflows(report, browser, tmp_path):
    (tmp_path / "viewer.html").write_text('<iframe sandbox="allow-scripts" height="500"></iframe>')
    page, _ = visit(browser, (tmp_path / "viewer.html").as_uri())
    show = "(frame, html) => frame.src = URL.createObjectURL(new Blob([html], {type: 'text/html'}))"
    page.eval_on_selector("iframe", show, report.read_text())
    frame = page.frame_locator("iframe")
    frame.get_by_text("allows no downloads").wait_for()
    frame.get_by_role("link", name="Network").click()
    heading = frame.get_by_role("heading", name="Network")
    assert abs(heading.evaluate("each => each.getBoundingClientRect().top")) < 2
    page.close()


def test_no_input_row_is_stored(report):
    (explanation,) = report.parents[1].glob("artifacts/*/artifacts/explanation.json")
    assert json.loads(explanation.read_text())["effects"]
    assert not any(str(SECRET) in each.read_text() for each in explanation.parent.glob("*.json"))


def test_a_large_file_is_small_in_the_page():
    table = Table("", ["a"], [["=1+1"]], best=[(0, 0)])
    page = Page("", "", [Section("", [table])], {"curves.csv": b"trainer=ga,0.5\n" * 100_000})
    html, contents = render(page, "files")
    assert len(html) < 20_000 and '<td class="text best">' in html
    assert contents["table-1.csv"] == b"a\n'=1+1\n"


def test_a_plug_in_is_not_imported_and_a_damaged_file_costs_one_section(store):
    (outcome,) = gaexp.run("problem=iris", "generations=2")
    files = Path("runs/artifacts", outcome.run_id, "artifacts")
    model = json.loads((files / "model.json").read_text())
    model["layers"][0]["activation"] = {"_target_": "trap.squash"}
    (files / "model.json").write_text(json.dumps(model))
    Path("trap.py").write_text("open('ran', 'w')")
    (files / "history.json").write_text("{")
    reader = Store()
    blocks = blocks_of(model_page(reader, reader.run(outcome.run_id)))
    assert "trap.squash" in "".join(blocks["Formula"][0].lines[0]) and not Path("ran").exists()
    assert [each.name for each in blocks["Predictions"]] == ["confusion"]
    assert "damaged" in blocks["Search"][-1]


@pytest.mark.parametrize(("classes", "has_counts"), [(14, True), (60, False)])
def test_many_classes_get_labels_and_counts_or_else_a_colour_scale(classes, has_counts):
    names = [f"c{index}" for index in range(classes)]
    found = {"targets": ["y"], "classes": names, "counts_all_rows": True}
    found["confusion"] = np.array([[index, index, index + 1] for index in range(classes)])
    matrix, *scale = predictions({"": found}).axes
    counts = [str(index + 1) for index in range(classes)]
    assert [text.get_text() for text in matrix.texts] == counts * has_counts
    assert bool(scale) != has_counts
    for labels in (matrix.get_xticklabels(), matrix.get_yticklabels()):
        assert [label.get_text() for label in labels] == (names if has_counts else names[::2])


def test_every_class_has_its_partial_dependence(store, monkeypatch):
    monkeypatch.setattr(style, "picture", lambda figure, *_: figure)  # saving takes the time
    Path("t.csv").write_text(
        "x,y\n" + "".join(f"{n % 11 + n / 99},c{n % 11:02}\n" for n in range(55))
    )
    table = "problem=csv", "problem.path=t.csv", "problem.target=y"
    network = "network=mlp", "network.hidden=[]", "penalty=none", "trainer=ga", "generations=2"
    (outcome,) = gaexp.run(*table, *network)
    reader = Store()
    figures = blocks_of(model_page(reader, reader.run(outcome.run_id)))["Inputs"]
    drawn = [line.get_label().strip() for figure in figures for line in figure.axes[0].lines]
    assert drawn == [f"c{index:02}" for index in range(11)]


def test_a_curve_that_changes_only_by_rounding_has_numbers_on_its_axis():
    _, ((axes,),) = style.panels()
    style.scale_to(axes, [np.array([0.033, 0.033 * (1 + 1e-14)])])
    low, high = axes.get_ylim()
    assert len({f"{tick:g}" for tick in axes.get_yticks() if low <= tick <= high}) >= 3


def test_a_policys_page_has_rewards_and_an_episode_in_place_of_rows(store):
    (outcome,) = gaexp.run("problem=pendulum", "generations=2", "population=4")
    reader = Store()
    blocks = blocks_of(model_page(reader, reader.run(outcome.run_id)))
    assert list(blocks) == ["Rewards", "Episode", "Formula", "Network", "Search"]
    shown = {name: model for name, model, _ in blocks["Rewards"][-1].rows}["test reward"]
    assert float(shown.replace(",", "")) == pytest.approx(outcome.metrics["test_reward"], rel=1e-3)


def test_a_run_of_release_0_1_0_gets_the_page_with_what_it_has(folder):
    with tarfile.open(Path(__file__).parent / "fixtures/store-0.1.0/runs.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member  # our own archive is trusted
        archive.extractall(folder)
    reader = Store()
    blocks = blocks_of(model_page(reader, reader.named("first")[0]))
    assert "Train it again" in blocks["Inputs"][-1]
    assert all(isinstance(blocks[title][0], Picture) for title in ("Predictions", "Network"))
