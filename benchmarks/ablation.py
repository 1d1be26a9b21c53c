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
    "doubting labels": {"spreading.WRONG_LABELS": 1e-12, "tracker.RULED_OUT": 0},
    "the roll call": {"tracker.roll_call": lambda *_: []},
    "curiosity": {"questions.CURIOSITY": 0, "questions.APART": 1e9, "questions.FIRST_APART": 1e9},
}


def row(folder, part):
    data = read_folder(Path(folder))
    uci = {int(batch.name): (batch.features, batch.labels) for batch in data.batches}
    with threadpool_limits(1), ExitStack() as stack:
        for name, value in WITHOUT[part].items():
            stack.enter_context(patch(f"driftnose.tracking.{name}", value))
        ordered = run(data, [Trial("stream-ordered", "auto", 0)], [0])[0].summary()
        trials = [Trial("chained", "auto", labels) for labels in (0, 10)]
        chained = [result.summary()["accuracy"] for result in run(data, trials, [0, 1])]
        wrong = cases.wrong_answers(uci, np.random.default_rng(0))["accuracy"]
        recall = cases.missing_gas(uci, np.random.default_rng(0))["worst recall"]
        rare = cases.mostly_one_gas(uci, np.random.default_rng(0))["rare gases"]
    figures = " | ".join(f"{figure:.1f}" for figure in (*chained, wrong, recall, rare))
    return f"| {part} | {ordered['accuracy']:.1f} ({ordered['labels']:.0f}) | {figures} |"


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for line in pool.map(row, [sys.argv[1]] * len(WITHOUT), WITHOUT):
            print(line, flush=True)
