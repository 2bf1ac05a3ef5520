import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from browsing import chromium  # noqa: F401 (the fixture `browser`)
from helpers import cli, client, stored_runs

import gaexp
from gaexp.cli import report
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.gathering import gather
from gaexp.reports.ranking import rank
from gaexp.tracking.store import Store

NASTY = "=1+1 <script>document.title='run'</script> $x^$ ${oc.env:HOME} 幅"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A folder with several sweeps, of which `grid` is the last."""
    folder = tmp_path_factory.mktemp("store")
    with (folder / "=table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("x", NASTY), *((x / 4, x * x) for x in range(1, 31))])

    def sweep(name, *overrides):
        gaexp.run(f"tracking.sweep={name}", "generations=12", *overrides, multirun=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        table = "problem=csv", "problem.path==table.csv", f"problem.target={NASTY}"
        sweep("table", *table, "penalty=none", "network=product", "network.hidden=1", "trainer=ga")
        sweep("trainers", "problem=iris", "trainer=ga,bp,hybrid", "repeats=2", "stop.error=0.05")
        mixed = "tracking.experiment=mixed", "repeats=2"
        sweep("first", *mixed, "problem=xor", "population=4,6")
        sweep("again", *mixed, "problem=xor", "population=4,6")
        sweep("other", *mixed, "problem=xor", "population=4,8", "elitism=0")
        sweep("parity", *mixed, "problem=parity", "population=4,6")
        sweep("grid", "problem=cmos", "population=2,60", "mutation.rate=0,0.01", "repeats=7")
    return folder


@pytest.fixture
def reader(store):
    return Store(folder=store)


@pytest.fixture(scope="module")
def printed(store):
    return cli("report", cwd=store).stdout.splitlines()


def visit(browser, url):
    """The page, and every URL that it asks for."""
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    return page, asked


def numbers(html):
    path = Path(html).with_name(f"{Path(html).stem}-files") / "numbers.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_last_sweep_is_ranked_by_its_median_test_error(store, printed):
    errors = {}
    for run in stored_runs(client(store)):
        if run.data.tags["sweep"] == "grid":
            errors.setdefault(run.data.tags["variant"], []).append(run.data.metrics["test_rmse"])
    medians = {label: np.median(values) for label, values in errors.items()}
    order = sorted(medians, key=medians.get)
    assert len(order) == 4 and order[0].startswith("population=60")
    for place, label in enumerate(order, 1):
        assert any(line.strip().startswith(f"{place}. {label} ") for line in printed)
    assert printed[-1] == str(store / "runs/reports/grid.html")
    rows = [row for row in numbers(printed[-1]) if row["quantity"] == "test_rmse_median"]
    assert {row["variant"]: float(row["value"]) for row in rows} == medians


def test_the_report_is_attached_with_its_figures(store, printed):
    run_id = printed[-2].split()[3].rstrip(",")
    attached = {Path(a.path).name for a in client(store).list_artifacts(run_id, "reports")}
    assert attached == {"grid.html", "grid-files"}
    figures = {path.stem for path in (store / "runs/reports/grid-files").glob("*.pdf")}
    assert figures == {
        "spread",
        "heat-map",
        "fitness",
        "error",
        "diversity",
        "seeds",
        "predictions",
    }


def test_the_page_shows_its_figures_without_a_request(printed, browser):
    url = Path(printed[-1]).as_uri()
    page, asked = visit(browser, url)
    points = page.locator(".verdict").inner_text().splitlines()
    assert len(points) > 1 and set(points) < set(printed)
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 7 and min(widths) > 500
    assert [each for each in asked if not each.startswith("data:")] == [url]


def test_a_lone_run_is_reported_and_its_column_name_stays_text(store, browser):
    *lines, path = cli("report", "table", "-o", "out/one.html", cwd=store).stdout.splitlines()
    assert any(line.startswith(" model ") for line in lines) and "variant" not in "".join(lines)
    page, _ = visit(browser, Path(path).as_uri())
    assert page.locator("h1").inner_text() == f"A model of {NASTY}, from =table.csv"
    assert page.locator("script").count() == 1 and page.title() != "run"  # only the page's own
    assert {row["problem"] for row in numbers(path)} == {f"'=table.csv, target {NASTY}"}


def test_an_experiment_keeps_problems_and_configs_apart_and_counts_a_seed_once(reader):
    comparisons, left_out = gather(reader, reader.named("mixed"))
    sizes = {c.title: {each.label: len(each.runs) for each in c.samples} for c in comparisons}
    assert sizes == {
        "parity": {"population=4": 2, "population=6": 2},
        "xor": {
            "population=4 (elitism=0)": 2,
            "population=4 (elitism=1)": 2,
            "population=6": 2,
            "population=8": 2,
        },
    }
    assert [each.run.sweep for each in left_out] == ["first"] * 4


def test_unfinished_and_damaged_runs_are_named_and_not_counted(store, tmp_path):
    shutil.copytree(store / "runs", tmp_path / "runs")
    runs = [run for run in stored_runs(client(tmp_path)) if run.data.tags["sweep"] == "trainers"]
    killed, damaged, diverged = (run.info.run_id for run in runs[::2])
    client(tmp_path).set_terminated(killed, "KILLED")
    (tmp_path / "runs/artifacts" / damaged / "artifacts/history.json").write_text("{")
    history = tmp_path / "runs/artifacts" / diverged / "artifacts/history.json"
    content = json.loads(history.read_text())
    content["series"]["mean_error"][:2] = None, 1e308
    history.write_text(json.dumps(content))
    done = cli("report", "trainers", "--metric", "test_accuracy", cwd=tmp_path)
    path = done.stdout.splitlines()[-1]
    html = Path(path).read_text(encoding="utf-8")
    assert "4 finished runs" in html and killed in html and damaged in html
    assert "hands over" in html and "0.05 of the target" in html
    assert "test accuracy" in done.stdout and "Warning" not in done.stderr
    assert not {killed, damaged} & {row["run_id"] for row in numbers(path)}


def test_a_hybrids_handover_is_marked_where_its_ga_ends(reader):
    ((comparison,), _) = gather(reader, reader.named("trainers"))
    (hybrid,) = (each for each in comparison.samples if each.label == "trainer=hybrid")
    with style.styled():
        figure = curves.medians({"hybrid": hybrid}, ["kept_error"])
    assert [axes.lines[-1].get_xdata()[0] for axes in figure.axes] == [11, 12 * 50]


def test_the_heat_map_has_each_median_in_its_cell(reader):
    ((comparison,), _) = gather(reader, reader.named("grid"))
    axes = finals.heat_map(rank(comparison.samples)).axes[0]
    medians = {each.label: each.median("test_rmse") for each in comparison.samples}
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("population", "mutation.rate")
    assert axes.images[0].get_array().tolist() == [
        [medians[f"population={size} mutation.rate={rate}"] for rate in (0, 0.01)]
        for size in (2, 60)
    ]


def test_reports_do_not_import_numba():
    code = "import sys, gaexp.reports.sweep_page; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "test_rsme"], "Did you mean 'test_rmse'"),
        (["--target", "nan"], "Give 0 or more"),
        (["-o", "report.pdf"], "must end in .html"),
    ],
)
def test_bad_input_gets_its_cure(reader, arguments, message):
    with pytest.raises(gaexp.UserError, match=message):
        report.run([*arguments, "--uri", reader.location.uri])
