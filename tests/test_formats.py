"""Stored files. Every later release must open those in fixtures/, which are never rewritten."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import plan

from gaexp.errors import UserError
from gaexp.networks import model_file
from gaexp.sweeps import checkpoints
from gaexp.tracking import artifacts
from gaexp.tracking.episode_file import load_episode
from gaexp.training import Training

FIRST = Path(__file__).parent / "fixtures/format-1"
MADE_BY = "problem=cmos", "population=6", "generations=8", "network.exponent_range=2"
HYBRID = "trainer=hybrid trainer.iterations=4"
READERS = {
    "model.json": lambda path: model_file.loads(path.read_bytes()),
    "history.json": lambda path: artifacts.load_history(path.read_bytes(), "it"),
    "predictions.json": lambda path: artifacts.load_predictions(path.read_bytes(), "it"),
    "checkpoint.npz": checkpoints.read,
}


def stored(name):
    return READERS[name](FIRST / name)


def test_a_stored_model_gives_its_stored_predictions_and_error():
    rows, (expected, calculated) = (
        plan(*MADE_BY).problem.train,
        stored("predictions.json")["splits"]["train"],
    )
    np.testing.assert_allclose(stored("model.json").predict(rows.x), calculated, rtol=1e-9)
    assert stored("history.json")["best_error"].min() == pytest.approx(
        np.sum((expected - calculated) ** 2)
    )


def test_a_stored_checkpoint_continues_to_the_stored_history():
    saved = stored("checkpoint.npz")
    training = Training(plan(*MADE_BY), seed=99, saved=saved)
    list(training.steps())
    assert len(saved["history"]) < 8
    np.testing.assert_allclose(
        training.result().series("best_error"), stored("history.json")["best_error"]
    )


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("format-1/checkpoint-bp.npz", "trainer=bp"),
        ("format-1/checkpoint-cmaes.npz", "trainer=cmaes trainer.library=true"),
        ("format-1/checkpoint-hybrid.npz", HYBRID),
        ("format-1/checkpoint-hybrid-before-handover.npz", HYBRID),
        ("format-1/checkpoint-selection.npz", f"{HYBRID} penalty=auto"),
        ("format-2/checkpoint-selection.npz", f"{HYBRID} penalty=auto"),
    ],
)
def test_every_trainers_stored_checkpoint_continues_to_the_undisturbed_result(file, line):
    small = "problem.rows=20", "network.hidden=[2]", "population=6", "generations=8"
    setup = plan("problem=continuous_xor", *small, *line.split())
    training = Training(setup, 0, saved=checkpoints.read(FIRST.parent / file))
    next(steps := training.steps())
    assert training.points > 1
    list(steps)
    resumed, straight = training.result(), setup.train()
    for name in ("best_objective", "mean_error", "diversity"):
        np.testing.assert_allclose(resumed.series(name), straight.series(name))
    np.testing.assert_allclose(resumed.weights, straight.weights, rtol=1e-6)


def test_an_old_checkpoint_of_another_objective_is_not_continued():
    setup = plan(*MADE_BY, "network.scale_inputs=false")
    with pytest.raises(UserError, match="Train it anew"):
        list(Training(setup, 0, saved=stored("checkpoint.npz")).steps())


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b"[]", pickle.dumps]
)
def test_a_damaged_file_gets_a_message(tmp_path, name, damage):
    (tmp_path / name).write_bytes(damage((FIRST / name).read_bytes()[:1500]))
    with pytest.raises(UserError, match="damaged"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize("name", READERS)
def test_a_newer_file_asks_for_an_upgrade(tmp_path, name):
    if name.endswith(".npz"):
        np.savez(tmp_path / name, stamp=json.dumps({"format": "gaexp-checkpoint", "version": 99}))
    else:
        (tmp_path / name).write_text(
            json.dumps(json.loads((FIRST / name).read_text()) | {"version": 99})
        )
    with pytest.raises(UserError, match="Upgrade gaexp"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"activation": {"_target_": "this.s"}}, "--allow-code"),
        ({"terms": [[0], [999]]}, "inconsistent"),
        ({"fixed": [[0, None]]}, "inconsistent"),
    ],
)
def test_a_strangers_model_runs_no_code_and_reads_no_stray_memory(change, message):
    document = json.loads((FIRST / "model.json").read_text())
    document["layers"][0] |= change
    with pytest.raises(UserError, match=message):
        model_file.loads(json.dumps(document))


def test_a_stored_policy_takes_the_actions_of_its_stored_episode():
    folder = FIRST.parent / "format-4"
    policy = model_file.loads((folder / "model.json").read_bytes())
    episode = load_episode((folder / "episode.json").read_bytes(), "it")
    actions = [policy.act(each) for each in episode.observations]
    assert actions == episode.actions[:, 0].tolist() and len(set(actions)) > 1
