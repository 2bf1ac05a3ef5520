"""Which run `latest` means, which sweep `report` takes, and which runs are left out."""

import pytest
from helpers import cli, stored_runs

import gaexp
from gaexp.config.grid import variants_for
from gaexp.sweeps.sweep import Sweep
from gaexp.tracking import latest
from gaexp.tracking.location import Location
from gaexp.tracking.store import Store

QUICK = "problem=xor", "generations=3"
SERVER = "http://127.0.0.1:5000"  # never contacted


def fit(name, slope, folder):
    (folder / name).write_text("x,y\n" + "".join(f"{x},{slope * x}\n" for x in range(1, 31)))
    return "problem=csv", f"problem.path={name}", "problem.target=y", "resume=true"


def reported():
    return {run.id for run in Store().named(None)}


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_skipped_run_becomes_the_latest_and_is_named(store, folder):
    triple, tenfold = fit("a.csv", 3, folder), fit("b.csv", 10, folder)
    (first,) = gaexp.run(*triple)
    gaexp.run(*tenfold)
    (again,) = gaexp.run(*triple)
    assert again.skipped and not first.skipped
    assert again.model.weights.tolist() == first.model.weights.tolist()
    done = cli("predict", "latest", "x=5")
    assert float(done.stdout.rpartition(",")[2]) == pytest.approx(15, rel=1e-3)
    assert first.run_id in done.stderr and "a.csv" in done.stderr
    assert reported() == {first.run_id}


def test_a_run_that_a_launcher_skips_becomes_the_latest(store):
    (first,) = gaexp.run(*QUICK)
    gaexp.run(*QUICK, "seed=1")
    cli("-m", *QUICK, "resume=true", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1")
    assert Store().run("latest").id == first.run_id


def test_resuming_part_of_a_sweep_reports_on_that_part(store):
    whole = gaexp.run(*QUICK, "repeats=2")
    gaexp.run(*QUICK, "resume=true")
    assert reported() == {whole[0].run_id} == {Store().run("latest").id}
    assert len(Store().sweep(whole[0].sweep)) == 2


def test_an_older_model_does_not_answer_for_a_command_that_was_cut(store):
    (older,) = gaexp.run("problem=cmos", "generations=3")
    line = "problem=cmos", "init.run=latest", "generations=1000000"
    sweep = Sweep(variants_for(*line))
    with pytest.raises(KeyboardInterrupt):
        sweep.as_latest(lambda: sweep.train(progress=interrupt))
    with pytest.raises(gaexp.UserError, match=f"has not finished any run.*{older.run_id}"):
        gaexp.open_model("latest")
    assert [run.status for run in Store().named(None)] == ["KILLED"]
    assert variants_for(*line)[0].digest == sweep.variants[0].digest  # so it can be resumed


def test_a_killed_run_that_is_resumed_after_a_newer_one_is_the_latest(store):
    (older,) = gaexp.run(*QUICK)
    store.set_terminated(older.run_id, "KILLED")
    gaexp.run(*QUICK, "seed=1")
    gaexp.run(*QUICK, "resume=true")
    assert reported() == {older.run_id} == {Store().run("latest").id}


def test_each_user_has_their_own_latest(store, monkeypatch):
    runs = {}
    for seed, user in enumerate(["ada", "bob"]):
        monkeypatch.setenv("LOGNAME", user)
        (runs[user],) = gaexp.run(*QUICK, f"seed={seed}")
    for user, run in runs.items():
        monkeypatch.setenv("LOGNAME", user)
        assert reported() == {run.run_id} == {Store().run("latest").id}
    monkeypatch.setenv("LOGNAME", "eve")
    with pytest.raises(gaexp.UserError, match=f"other users'.*{runs['bob'].run_id}"):
        gaexp.open_model("latest")


def test_on_a_server_accounts_and_homes_tell_namesakes_apart(tmp_path, monkeypatch):
    def key(home, uri):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / home))
        return latest.tag_key(Location.of(uri))

    ada, bob = (SERVER.replace("//", f"//{name}:pw@") for name in ("ada", "bob"))
    assert key("one", ada) == key("one", ada)
    assert len({key("one", ada), key("one", bob), key("two", ada)}) == 3
    assert key("one", ada).startswith(key("one", SERVER))  # a printed command has no account


@pytest.mark.parametrize("tag", ["seed", "varied", "config_digest", "data_digest", "stop_reason"])
def test_foreign_and_damaged_runs_are_left_out(store, tag):
    line = *QUICK, "repeats=2", "tracking.sweep=first"
    whole, damaged = gaexp.run(*line)
    store.delete_tag(damaged.run_id, tag)
    foreign = store.create_run(stored_runs(store)[0].info.experiment_id, tags={"sweep": "first"})
    for name in (None, "first", "gaexp"):
        assert [run.id for run in Store().named(name)] == [whole.run_id]
    assert Store().run("latest").id == whole.run_id
    assert [each.skipped for each in gaexp.run(*line, "resume=true")] == [True, False]
    assert store.get_run(foreign.info.run_id).info.status == "RUNNING"
