"""Which metric ranks a comparison, and what the tables show beside it."""

from gaexp.reports.ranking import rank
from gaexp.reports.score_tables import ranking_table, run_table
from gaexp.reports.scores import Scores

WORK = {"evaluations": 100.0, "train_seconds": 1.0}


def rewarded(label, rewards, failed=0):
    chance = {"random_train_reward": -900.0, "random_test_reward": -950.0}
    runs = [
        {"train_reward": each + 5, "test_reward": each, "solved": float(each > -200)}
        for each in rewards
    ]
    return Scores(label, [run | chance | WORK for run in runs], failed=failed)


def test_the_highest_test_reward_ranks_first_with_the_share_solved_beside_it():
    ranking = rank([rewarded("poor", [-500, -400, -100]), rewarded("good", [-90, -80, -70], 1)])
    table = ranking_table(ranking)
    shown = [table.header.index(name) for name in ("variant", "test reward", "solved")]
    assert [[row[column] for column in shown] for row in table.rows] == [
        ["1. good", "-85", "75%"],
        ["2. poor", "-400", "33%"],
        ["random weights", "-950", ""],
    ]


def test_a_fitness_without_a_test_ranks_by_its_training_reward():
    ranking = rank([Scores(str(each), [{"train_reward": each} | WORK]) for each in (-1.0, 2.0)])
    assert ranking.metric == "train_reward"
    assert [row[0] for row in ranking_table(ranking).rows] == ["1. 2.0", "2. -1.0"]


def test_one_run_shows_its_rewards_above_those_of_random_weights():
    table = run_table(rewarded("", [-100]))
    assert table.header == ["", "train reward", "test reward", "solved"]
    assert table.rows == [["model", "-95", "-100", "yes"], ["random weights", "-900", "-950", ""]]
