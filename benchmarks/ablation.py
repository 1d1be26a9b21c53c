"""What each part of the default learner contributes: every row leaves one out.

python -m benchmarks.ablation data/uci-drift
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from driftnose.datasets.batches import read_folder
from driftnose.evaluation.bench import run
from driftnose.evaluation.scores import Trial
from tests import cases

WITHOUT = {
    "nothing": {},
    "eras": {"tracker.new_era": lambda *_: None},
    "hypotheses": {"tracker.explain": lambda memory, *_: memory.prior[memory.current]},
    "the directions of drift": {"gaussians.DRIFT_WEIGHT": 0},
    "long-run means": {"gaussians.LONG_RUN": 0},
    "the neighbours' metric": {"spreading.METRIC_RIDGE": 1e4},
    "self-training": {"tracker.ROUNDS": 1},
    "doubting labels": {"spreading.WRONG_LABELS": 1e-12},
    "curiosity": {"questions.CURIOSITY": 0, "questions.APART": 1e9, "questions.FIRST_APART": 1e9},
}


def row(folder, part):
    data = read_folder(Path(folder))
    uci = {int(batch.name): (batch.features, batch.labels) for batch in data.batches}
    with threadpool_limits(1), ExitStack() as stack:
        for name, value in WITHOUT[part].items():
            stack.enter_context(patch(f"driftnose.tracking.{name}", value))
        ordered = run(data, [Trial("stream-ordered", "auto", 0)], [0])[0].summary()
        chained = [
            r.summary()["accuracy"]
            for r in run(data, [Trial("chained", "auto", n) for n in (0, 10)])
        ]
        wrong = np.mean(
            [cases.wrong_answers(uci, np.random.default_rng(s))["accuracy"] for s in (0, 1)]
        )
        recall = cases.missing_gas(uci, np.random.default_rng(0))["worst recall"]
    figures = " | ".join(f"{figure:.1f}" for figure in (*chained, wrong, recall))
    return f"| {part} | {ordered['accuracy']:.1f} ({ordered['labels']:.0f}) | {figures} |"


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for line in pool.map(row, [sys.argv[1]] * len(WITHOUT), WITHOUT):
            print(line, flush=True)
