"""experiment=benchmark, with a user's own trainer added by one override."""

from pathlib import Path

import pytest
import yaml
from helpers import cli, stored_runs

from gaexp import UserError
from gaexp.cli import report
from gaexp.config.grid import variants_for
from gaexp.settings import flatten
from gaexp.shipped import CONF, options

OWN = """
class Guess:
    def __init__(self, size, population, rng):
        self.ask = lambda: rng.normal(size=(population, size))
    def ask(self): ...
    def tell(self, weights, errors): ...
"""


def test_it_has_every_trainer_with_its_tuned_settings_and_ten_problems_or_more():
    preset = yaml.safe_load((CONF / "experiment/benchmark.yaml").read_text())
    assert len(preset["hydra"]["sweeper"]["params"]["problem"].split(",")) >= 10
    given = "experiment=benchmark", "problem=cmos", "+trainer=my_de"
    *variants, own = variants_for(*given, config_dir=Path(__file__).parents[1] / "docs/example")
    assert sorted(each.choices["trainer"] for each in variants) == options("trainer")
    assert own.label == "trainer=my_de" and own.config.stop.evaluations == 10_000
    for each in variants:
        tuned = yaml.safe_load(
            (CONF / f"tuned/benchmark/{each.choices['trainer']}.yaml").read_text()
        )
        assert flatten(tuned).items() <= flatten(each.tree).items()
        assert each.config.stop.evaluations == 10_000 and each.config.generations is None


def test_an_own_trainer_joins_it_and_gets_a_table_and_a_diagram(store, folder, monkeypatch):
    (folder / "trainer").mkdir()
    (folder / "trainer/guess.yaml").write_text("_target_: guessing.Guess\n")
    (folder / "guessing.py").write_text(OWN)
    small = "problem=xor,cartpole", "repeats=1", "stop.evaluations=200"
    done = cli("--config-dir", ".", "experiment=benchmark", "trainer=ga,bp,random,guess", *small)
    assert "Left out 1 of 8 variants" in done.stderr
    runs = stored_runs(store)
    assert len(runs) == 7 and all(run.data.metrics["evaluations"] <= 200 for run in runs)
    # As on the whole benchmark, the problems then share their figures.
    monkeypatch.setattr("gaexp.reports.overall.MANY_PROBLEMS", 1)
    report.run(["-o", "paper.html"])
    assert "guess" in (folder / "paper-files/overall.tex").read_text()
    figures = {path.stem for path in folder.glob("paper-files/*.pdf") if path.stat().st_size}
    assert figures == {"critical-difference", "targets", "progress", "spread"}


@pytest.mark.parametrize(
    "line", ["experiment=benchmark problem=cartpole trainer=bp", "problem=xor,cartpole trainer=bp"]
)
def test_an_unsuitable_trainer_is_refused_if_nothing_is_left_or_skipping_is_off(line):
    with pytest.raises(UserError, match="needs a gradient"):
        variants_for(*line.split(), multirun=True)
