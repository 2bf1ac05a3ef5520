"""The links that `gaexp ui` prints, followed in a browser that is 1280 pixels wide."""

import shutil
import socket
import subprocess
import sys
from contextlib import chdir, contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsing import chromium  # noqa: F401 (the fixture `browser`)
from forking import forked_python
from helpers import cli, client, stored_runs
from servers import free_port, mlflow_server, wait_until

import gaexp
from gaexp.cli import report
from gaexp.errors import UserError
from gaexp.tracking import server

SWEEP = "problem=cmos", "population=4,40", "mutation.rate=0.001,0.01", "generations=5", "workers=1"
PATIENCE = 120_000  # milliseconds
# The text of each cell that is inside the window and not cut off, row by row.
WHOLE_CELLS = """() => {
  const rows = [];
  const isCut = e => getComputedStyle(e).textOverflow == "ellipsis"
    && e.scrollWidth > e.clientWidth;
  for (const cell of document.querySelectorAll(".ag-row .ag-cell")) {
    const isWhole = cell.getBoundingClientRect().right <= innerWidth
      && ![cell, ...cell.querySelectorAll("*")].some(isCut);
    const row = rows[cell.parentElement.getAttribute("row-index")] ??= {};
    if (isWhole) row[cell.getAttribute("col-id")] = cell.innerText.trim().split("\\n").at(-1);
  }
  return rows;
}"""
NAME = "attributes.`Run Name`"


@pytest.fixture(scope="module")
def project(tmp_path_factory, empty_database):
    """A folder with the sweep `other`, and then with `big`, which has 120 runs and a report."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "runs").mkdir()
    (folder / "runs/mlflow.db").write_bytes(empty_database)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        # The curves take most of a report's time, and only its links are followed here.
        patch.setattr("gaexp.reports.sweep_page._curves", lambda *_: [])
        gaexp.run("problem=xor", "generations=3", "repeats=2", "tracking.sweep=other")
        gaexp.run(*SWEEP, "repeats=30", "tracking.sweep=big", multirun=True)
        report.run([])
    return folder


@pytest.fixture(scope="module")
def medians(project):
    """Each variant's median test error, the best first."""
    errors = {}
    for run in stored_runs(client(project)):
        if run.data.tags.get("sweep") == "big":
            errors.setdefault(run.data.tags["variant"], []).append(run.data.metrics["test_rmse"])
    return dict(sorted(((k, np.median(v)) for k, v in errors.items()), key=lambda pair: pair[1]))


@pytest.fixture
def page(browser):
    """A new profile's page, which can reach nothing but this machine's servers."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(PATIENCE)
    page.refused = []
    page.context.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "data:", "blob:")),
        lambda route: (page.refused.append(route.request.url), route.abort()),
    )
    yield page
    page.context.close()


@contextmanager
def ui(folder, *arguments, fresh=False):
    """The link that it prints. A `fresh` process gets our signal, and must let go of its port."""
    python = [sys.executable] if fresh else forked_python()
    command = [*python, "-m", "gaexp", "ui", "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            yield link
        finally:
            process.terminate()
    if fresh:
        assert process.returncode == 143
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(link).port))


def rows_of(page, count):
    """The table's whole cells, once it has this many runs and has taken the view's widths."""
    page.get_by_text(f"{count} matching run").wait_for()
    page.wait_for_function("document.querySelector('[col-id=runDateAndNestInfo]').offsetWidth < 50")
    page.wait_for_function("document.getAnimations().every(each => !each.transitionProperty)")
    return page.evaluate(WHOLE_CELLS)


def follow(page, text):
    """Open in this tab a link that would open another."""
    route = page.get_by_role("link", name=text).get_attribute("href")
    page.goto(page.url.partition("#")[0] + route)


def check_ranking(page, medians):
    rows = rows_of(page, 4)
    assert [row[NAME] for row in rows] == [f"{n}. {label}" for n, label in enumerate(medians, 1)]
    shown = [float(row["tags.`score`"]) for row in rows]
    assert shown == pytest.approx(list(medians.values()), rel=1e-3)
    assert (rows[0]["tags.`result`"], rows[-1]["tags.`result`"]) == ("best score", "clearly worse")


def check_curves_and_report(page):
    page.locator("label:has(input[value=CHART])").click()
    chart = page.locator(".js-plotly-plot").first
    chart.locator(".js-line").nth(3).wait_for(state="attached")
    ends = chart.evaluate("plot => plot.data.map(line => line.x.at(-1))")
    assert set(ends) == {4 * 5, 40 * 5}
    assert chart.locator(".xtitle").text_content() == "evaluations"

    follow(page, "Report: big.html")
    shown = page.frame_locator("iframe")
    shown.locator("nav a").last.click()
    wait_until(lambda: shown.locator("html").evaluate("() => scrollY") > 800)


def test_a_local_sweep_shows_its_ranking_curves_report_and_runs(project, medians, page):
    with ui(project, fresh=True) as link:
        page.goto(link)
        check_ranking(page, medians)
        page.get_by_role("link", name="1. population").click()
        page.get_by_role("link", name="median run").wait_for()
        assert page.get_by_role("link", name="Model registry").is_visible()  # not in GenAI mode
        assert page.locator("button[data-assistant-ui]").is_visible()  # so its panel is closed
        page.go_back()
        check_ranking(page, medians)
        check_curves_and_report(page)

        # The browser now remembers a filter that shows another sweep.
        page.goto(link.partition("#")[0] + "#/experiments/1/runs?searchFilter=tags.sweep='other'")
        page.get_by_text("2 matching runs").wait_for()
        page.goto(link)
        follow(page, "All 120 runs")
        best = rows_of(page, 100)[0]
        runs = [run for run in stored_runs(client(project)) if run.data.tags.get("sweep") == "big"]
        assert best[NAME] == min(runs, key=lambda run: run.data.metrics["test_rmse"]).info.run_name

        page.get_by_role("link", name=best[NAME], exact=True).click()
        page.get_by_role("tab", name="Model metrics").click()
        cards = page.get_by_test_id("experiment-view-compare-runs-card")
        cards.filter(has_text="best_fitness").locator(".js-line").first.wait_for(state="attached")
        address = link.partition("/#")[0]
        assert page.request.get(f"{address}{server.ASSISTANT}/config").status == 404
        assert not page.refused


def test_a_tracking_server_shows_the_same(project, medians, page, tmp_path, monkeypatch):
    """The server is given the project's database, as training through it takes much longer."""
    shutil.copy(project / "runs/mlflow.db", tmp_path / "server.db")
    with mlflow_server(tmp_path, free_port()) as address:
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", address.replace("//", "//me:pw@"))
            link = cli("ui", "big", cwd=tmp_path).stdout.strip()
        assert link.startswith(f"{address}/#/")
        page.add_init_script("localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = true")
        page.goto(link)
        check_ranking(page, medians)
        check_curves_and_report(page)

        line = "problem=cmos", "generations=3", "tracking.experiment=new", f"tracking.uri={address}"
        (outcome,) = gaexp.run(*line)
        page.goto(cli("ui", outcome.run_id[:8], "--uri", address).stdout.strip())
        page.locator(".js-line").first.wait_for(state="attached")
        assert page.get_by_text("problem=cmos generations=3 seed=0").first.is_visible()


def test_it_starts_in_an_empty_folder_and_follows_a_sweep(folder):
    assert "There are no runs at" in cli("ui", "--uri", "sqlite:///typo.db", code=2).stderr
    with ui(folder) as link:
        assert link.endswith("#/experiments?workflowType=machine_learning")
    line = "problem=xor", "generations=3", "tracking.sweep=growing", "resume=true"
    assert "ui growing" in cli(*line, "repeats=2").stderr

    def counts():
        return [run.data.tags["runs"] for run in stored_runs(client()) if "runs" in run.data.tags]

    with ui(folder, "growing"):
        assert counts() == ["2"]
        gaexp.run(*line, "repeats=3")
        wait_until(lambda: counts() == ["3"])


def test_a_taken_port_is_replaced_unless_it_was_asked_for(monkeypatch):
    with server.listen(0) as first:
        taken = first.getsockname()[1]
        monkeypatch.setattr(server, "USUAL_PORT", taken)
        with server.listen(None) as second:
            host, port = second.getsockname()
        assert host == "127.0.0.1" and port != taken
        with pytest.raises(UserError, match=r"in use\. Give another --port"):
            server.listen(taken)


def test_a_port_must_be_in_range():
    with pytest.raises(UserError, match="Out of range"):
        server.listen(70_000)
