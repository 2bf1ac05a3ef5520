"""How well the control tasks are solved, with each problem's defaults.

python benchmarks/control.py [FIRST_SEED]
"""

import sys
from statistics import mean, median

import gymnasium
import numpy as np
from timing import heading, row

from gaexp.config.grid import variants_for
from gaexp.exports.python_file import as_python

# A search that is stuck just short of the goal plays long episodes, so its budget is kept small.
BUDGETS = dict.fromkeys(("cmaes", "es", "ga", "de", "pso"), 3000) | {"random": 100_000}


def reward_in_gymnasium(model, name: str, seed: int) -> float:
    """The exported policy's mean over 100 episodes, with the policy as its users would run it."""
    policy: dict = {}
    exec(as_python(model), policy)
    names, rewards = policy["OBSERVATION"], 0.0
    # `act` takes one observation. The episodes go side by side here, which is many times quicker.
    environments = [gymnasium.make(name) for _ in range(100)]
    seen = {each: each.reset(seed=100 * seed + n)[0] for n, each in enumerate(environments)}
    while seen:
        actions = policy["predict"](dict(zip(names, np.transpose([*seen.values()]), strict=True)))
        steps = {each: each.step(int(action)) for each, action in zip(seen, actions, strict=True)}
        rewards += sum(step[1] for step in steps.values())
        seen = {each: step[0] for each, step in steps.items() if not (step[2] or step[3])}
    return rewards / 100


def thresholds(first: int) -> None:
    heading("Environment", "Threshold", "Seeds of 20 that reach it", "Least mean reward", "Median")
    for problem, name in (("cartpole", "CartPole-v1"), ("acrobot", "Acrobot-v1")):
        setup = variants_for(f"problem={problem}")[0].setup()
        seeds, threshold = range(first, first + 20), gymnasium.spec(name).reward_threshold
        rewards = [reward_in_gymnasium(setup.train(seed).model, name, seed) for seed in seeds]
        reached = sum(each >= threshold for each in rewards)
        row(name, threshold, reached, min(rewards), median(rewards))


def double_pole(first: int) -> None:
    heading("Start", "Trainer", "Solved of 50", "Mean evaluations", "Median", "Mean test steps")
    for angle in (1, 4.5):
        for trainer, budget in BUDGETS.items():
            given = f"problem.start_angle={angle}", f"stop.evaluations={budget}"
            setup = variants_for("problem=double_pole", f"trainer={trainer}", *given)[0].setup()
            runs = [setup.train(seed).metrics for seed in range(first, first + 50)]
            spent = [each["evaluations"] for each in runs]
            solved = int(sum(each["solved"] for each in runs))
            test = mean(each["test_reward"] for each in runs)
            figures = (f"{each:,.0f}" for each in (mean(spent), median(spent), test))
            row(f"{angle}°", trainer, solved, *figures)


if __name__ == "__main__":
    first_seed = int(sys.argv[1]) if sys.argv[1:] else 0
    thresholds(first_seed)
    double_pole(first_seed)
