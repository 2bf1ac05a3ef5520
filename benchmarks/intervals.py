"""The share of new rows that 95% prediction intervals cover, on simulated tables.

python benchmarks/intervals.py [TABLES]
"""

import sys

import numpy as np

import gaexp

NOISES = {"constant": lambda law: 0.2, "growing": lambda law: 0.08 * law}
MODELS = {
    "typed": (gaexp.network(formula="a*exp(-k*x)"), "squared", 0.0),
    "typed, loss=relative": (gaexp.network(formula="a*exp(-k*x)"), "relative", 0.0),
    "network, with validation rows": (gaexp.mlp([2]), "squared", 0.25),
    "network, cross-validated": (gaexp.mlp("auto"), "squared", 0.25),
}


def draw(rng, rows, noise):
    x = rng.uniform(0, 8, rows)
    law = 20 * np.exp(-0.4 * x)
    return x, law + NOISES[noise](law) * rng.normal(size=rows)


def coverage(model, rows, noise, seed):
    """On all new rows, on the third with the largest targets, and on that with the smallest."""
    (network, loss, validation), rng = MODELS[model], np.random.default_rng(seed)
    problem = gaexp.Problem.from_arrays(
        *draw(rng, rows, noise), input_names=["x"], test_fraction=0, validation_fraction=validation
    )
    trainer = gaexp.Hybrid(generations=5, polish=1)
    result = gaexp.train(problem, network, trainer, loss=loss, seed=seed)
    x, y = draw(rng, 2000, noise)
    lower, upper = result.model.predict_interval(x, 0.95)
    inside = (lower[:, 0] <= y) & (y <= upper[:, 0])
    return inside.mean(), inside[x < 8 / 3].mean(), inside[x > 16 / 3].mean()


def main(tables=100):
    print("| Model | Noise | Rows | Covered | Of large targets | Of small targets |")
    print("|---|---|---|---|---|---|")
    for model in MODELS:
        for noise in ["growing"] if "relative" in model else NOISES:
            for rows in (10, 30, 500) if "typed" in model else (40, 500):
                shares = np.mean([coverage(model, rows, noise, s) for s in range(tables)], axis=0)
                cells = [model, noise, str(rows), *(f"{share:.1%}" for share in shares)]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
