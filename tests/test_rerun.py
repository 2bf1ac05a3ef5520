"""`gaexp rerun` repeats a stored run to the last bit, or says what has changed."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, client, stored_runs

import gaexp
from gaexp.cli import rerun
from gaexp.cli.summary import resume_note
from gaexp.config.grid import variants_for
from gaexp.shipped import options
from gaexp.sweeps import workers
from gaexp.sweeps.sweep import Sweep
from gaexp.tracking.provenance import ENVIRONMENT_TAG, RESUMED_TAG, command_line
from gaexp.tracking.store import Store

SAME = "The same to the last bit: the weights"
TABLE = ("problem=csv", "problem.target=y", "network=mlp", "network.hidden=[2]", "penalty=none")
QUICK = ("population=12", "generations=6", "workers=1")
CLIMBER = """
import numpy as np
from .sizes import STEP

class Climber:
    def __init__(self, size, population, rng):
        self.best, self.population, self.rng = np.zeros(size), population, rng

    def ask(self):
        return self.best + self.rng.normal(0, STEP, (self.population, len(self.best)))

    def tell(self, weights, errors):
        self.best = weights[errors.argmin()]
"""


def write_table(path, slope=2.0):
    x = np.linspace(1, 3, 40)
    path.parent.mkdir(exist_ok=True)
    rows = np.c_[x, slope * x + np.sin(5 * x)]
    np.savetxt(path, rows, delimiter=",", header="x,y", comments="")


def write_plugin(folder, more=""):
    (folder / "mine").mkdir()
    (folder / "mine/__init__.py").write_text("from .climbing import Climber\n")
    (folder / "mine/climbing.py").write_text(CLIMBER)
    (folder / "mine/sizes.py").write_text(f"STEP = 0.3\n{more}")
    (folder / "trainer").mkdir()
    (folder / "trainer/climber.yaml").write_text("_target_: mine.Climber\n")


@pytest.fixture
def repeated(capsys):
    """Run the command in this process, and give what it prints."""

    def call(*arguments, code=0):
        capsys.readouterr()
        exit_code, printed = rerun.run(list(arguments)), capsys.readouterr().out
        assert exit_code == code, printed
        return printed

    return call


@pytest.fixture(scope="module")
def moved(tmp_path_factory, empty_database):
    """A project with a run of every trainer, on a table named by its full path, after a move."""
    before = tmp_path_factory.mktemp("project") / "before"
    (before / "runs").mkdir(parents=True)
    (before / "runs/mlflow.db").write_bytes(empty_database)
    write_table(before / "data/rows.csv")
    write_plugin(before)
    trainers = f"trainer={','.join(options('trainer'))},climber"
    path = f"problem.path={before}/data/rows.csv"
    cli("-m", "-cd", ".", *TABLE, path, *QUICK, trainers, "seed=3", cwd=before)
    after = before.rename(before.with_name("after it"))
    return after, {
        run.data.params["trainer"]: run.info.run_id for run in stored_runs(client(after))
    }


@pytest.fixture
def project(moved, folder):
    """A copy of that project, which a test may change. It gives each trainer's run."""
    shutil.copytree(moved[0], folder, dirs_exist_ok=True)
    return moved[1]


@pytest.mark.parametrize("trainer", options("trainer"))
def test_every_trainer_repeats_after_a_move(moved, monkeypatch, repeated, trainer):
    monkeypatch.chdir(moved[0])
    printed = repeated(moved[1][trainer])
    assert SAME in printed and "hanged" not in printed


def test_a_plugin_runs_from_the_store_and_only_if_allowed(project):
    run = project["climber"]
    assert "add --allow-code" in cli("rerun", run, code=2).stderr
    assert "copy" not in cli("rerun", run, "--allow-code").stdout

    Path("mine/sizes.py").write_text("STEP = 0.4\n")
    edited = cli("rerun", run, "--allow-code", "--current-code", code=1).stdout
    assert "Not the same" in edited and "mine/sizes.py has been edited." in edited
    stored = cli("rerun", run, "--allow-code").stdout
    assert SAME in stored and "mine/sizes.py has been edited, so its stored copy ran" in stored

    shutil.rmtree("mine")
    assert SAME in cli("rerun", run, "--allow-code").stdout


def test_a_table_that_is_gone_can_be_pointed_to(project, repeated):
    Path("data/rows.csv").rename("renamed.csv")
    with pytest.raises(gaexp.UserError, match=r"Cannot find .*rows\.csv.* add problem\.path=FILE"):
        repeated(project["ga"])
    assert SAME in repeated(project["ga"], "problem.path=renamed.csv")
    with pytest.raises(gaexp.UserError, match="train anew"):
        repeated(project["ga"], "population=3")


def test_changed_rows_are_named_unless_the_old_ones_are_found(project, repeated):
    shutil.copy("data/rows.csv", "rows.csv")
    write_table(Path("data/rows.csv"), slope=2.001)
    assert SAME in repeated(project["ga"])
    Path("rows.csv").unlink()
    printed = repeated(project["ga"], code=1)
    assert "data/rows.csv is not what the run was trained on" in printed
    assert "test_rmse was" in printed


def test_one_bit_of_one_weight_is_noticed_and_other_versions_are_named(project, repeated):
    store = Store()
    run = store.run(project["ga"])
    then = json.loads(run.tags[ENVIRONMENT_TAG])
    then["versions"]["numpy"], then["processor"] = "1.0", "abacus"
    store.set_tags(run, {ENVIRONMENT_TAG: json.dumps(then)})
    assert "Changed, without effect" in repeated(run.id)

    path, weight = (
        Path("runs/artifacts", run.id, "artifacts/model.json"),
        gaexp.open_model(run.id).weights[0],
    )
    path.write_text(path.read_text().replace(str(weight), str(np.nextafter(weight, np.inf))))
    printed = repeated(run.id, code=1)
    assert "The weights differ" in printed and "The processor was abacus" in printed
    assert f"numpy was 1.0, and became {np.__version__}" in printed


def test_a_start_from_latest_repeats_when_latest_has_moved_on(store, repeated):
    gaexp.run("problem=cmos", *QUICK)
    (second,) = gaexp.run("problem=cmos", *QUICK, "init.run=latest")
    gaexp.run("problem=xor", *QUICK)
    assert SAME in repeated(second.run_id)


def test_a_run_that_the_clock_ended_is_compared_as_far_as_it_got(store, repeated):
    endless = "generations=null", "stop.error=null", "stop.stall=null"
    (run,) = gaexp.run("problem=cmos", "population=400", *endless, "stop.seconds=0.05")
    assert run.stop_reason == "time_budget"
    printed = repeated(run.run_id)
    assert f"as far as the run got: all {len(run.result.history):,} points" in printed


def test_a_cut_run_is_refused_and_repeats_once_it_is_resumed(store, repeated, monkeypatch):
    line = "problem=cmos", "population=400", "generations=300", "stop.error=null", "stop.stall=null"

    def interrupt(*_):
        if list(Path("runs").glob("checkpoints/*.npz")):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "POINTS_PER_SNAPSHOT", 0)
        patch.setattr("gaexp.trainers.driver.MOST_STEPS_BETWEEN_PAUSES", 5)
        Sweep(variants_for(*line)).train(progress=interrupt)
    (cut,) = stored_runs(store)
    with pytest.raises(gaexp.UserError, match=r"is KILLED.*resume=true"):
        repeated(cut.info.run_id)
    with pytest.raises(gaexp.UserError, match=f"is a sweep.*such as {cut.info.run_id}"):
        repeated(cut.data.tags["sweep"])
    outcomes = gaexp.run(*line, "resume=true")
    assert "skipped 0 finished runs, continued 1 and trained 0" in resume_note(outcomes, Store())
    assert RESUMED_TAG in Store().run(cut.info.run_id).tags
    assert SAME in repeated(cut.info.run_id)


def test_a_run_of_the_first_release_says_that_it_recorded_no_versions(folder, capsys):
    with tarfile.open(Path(__file__).parent / "fixtures/store-0.1.0/runs.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member  # our own archive is trusted
        archive.extractall(folder)
    code, printed = rerun.run(["latest"]), capsys.readouterr().out
    assert "gaexp 0.1.0 stored it, and recorded no versions" in printed
    assert ("Not the same" if code else SAME) in printed  # which depends on the processor


def test_a_launchers_run_records_its_origin_without_credentials(store, folder):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    write_plugin(folder, "SOURCE = 'postgresql://me:hunter2@localhost/rows'\n")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for step in (["init"], ["add", "mine"], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    launcher = "hydra/launcher=joblib", "hydra.launcher.n_jobs=1"
    line = "-m", "-cd", ".", "problem=xor", "trainer=climber", *QUICK, *launcher
    cli(*line)
    (run,) = stored_runs(store)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert run.data.tags["mlflow.source.git.commit"] == commit
    assert run.data.tags["command"] == " ".join(["gaexp", *line])
    inputs = Path("runs/artifacts", run.info.run_id, "artifacts/inputs.json").read_text()
    assert "class Climber" in inputs and "hunter2" not in inputs
    assert SAME in cli("rerun", "latest", "--allow-code").stdout


@pytest.mark.parametrize(
    "argument",
    [
        "tracking.uri=http://me:hunter2@127.0.0.1:5000",
        "tracking.uri='mysql://me:my hunter2@127.0.0.1/runs'",
        "tracking.uri=http://127.0.0.1:5000?token=hunter2",
        "hydra.launcher.setup=['export MLFLOW_TRACKING_PASSWORD=hunter2']",
        "hydra.launcher.setup=['export DB_PASS=hunter2']",
        "+hydra.job.env_set={ANY_NAME:hunter2}",
        "+problem.function.api_key=hunter2",
    ],
)
def test_the_recorded_command_holds_no_credentials(argument):
    line = command_line(["problem.path=my rows.csv", argument])
    assert line.startswith("gaexp 'problem.path=my rows.csv' ")
    assert "hunter2" not in line and argument.partition("=")[0] in line


def test_stored_modules_need_consent_even_if_the_config_names_none(store, folder):
    (outcome,) = gaexp.run("problem=xor", *QUICK)
    module = {"is_package": False, "digest": "0", "source": "open('ran', 'w')"}
    stored = {"format": "gaexp-inputs", "version": 1, "modules": {"sklearn": module}}
    store.log_dict(outcome.run_id, stored | {"versions": {}, "start": None}, "inputs.json")
    assert "--allow-code" in cli("rerun", outcome.run_id, code=2).stderr
    assert not (folder / "ran").exists()
