"""What each part of the default learner contributes: each is left out, on the task that it is for.

python -m benchmarks.ablation data/uci-drift
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from driftnose.datasets.batches import read_folder
from driftnose.evaluation.bench import run
from driftnose.evaluation.scores import Trial
from tests import cases

NEVER = 1e9
PARTS = {
    "chained, no labels": {
        "eras": {"tracker.new_era": lambda *_: None},
        "hypotheses": {"tracker.explain": lambda memory, *_: memory.prior[memory.current]},
        "the directions of drift": {"gaussians.DRIFT_WEIGHT": 0},
    },
    "chained, 6 labels": {
        "the neighbours' metric": {"spreading.METRIC_RIDGE": 1e4},
        "self-training": {"tracker.ROUNDS": 1},
    },
    "ordered stream": {"centres from all eras": {"gaussians.LONG_RUN": 0}},
    "wrong answers": {
        "doubting and checking labels": {
            "spreading.WRONG_LABELS": 1 / NEVER,
            "tracker.RULED_OUT": 0,
            "questions.LONE_LABEL": 0,
        }
    },
    "a missing gas": {
        "curiosity": {
            "questions.CURIOSITY": 0,
            "questions.APART": NEVER,
            "questions.FIRST_APART": NEVER,
        }
    },
    "rare gases": {"the roll call": {"tracker.roll_call": lambda *_: []}},
}


def main(folder):
    data = read_folder(Path(folder))
    uci = {int(batch.name): (batch.features, batch.labels) for batch in data.batches}

    def trial(protocol, labels, seeds):
        return lambda: run(data, [Trial(protocol, "auto", labels)], range(seeds))[0].summary()[
            "accuracy"
        ]

    def case(play, figure):
        return lambda: np.mean([play(uci, np.random.default_rng(seed))[figure] for seed in (1, 2)])

    tasks = {
        "chained, no labels": trial("chained", 0, 3),
        "chained, 6 labels": trial("chained", 6, 3),
        "ordered stream": trial("stream-ordered", 0, 1),
        "wrong answers": case(cases.wrong_answers, "accuracy"),
        "a missing gas": case(cases.missing_gas, "worst recall"),
        "rare gases": case(cases.mostly_one_gas, "rare gases"),
    }
    for task, parts in PARTS.items():
        whole = tasks[task]()
        for part, changes in parts.items():
            with ExitStack() as stack:
                for name, value in changes.items():
                    stack.enter_context(patch(f"driftnose.tracking.{name}", value))
                print(f"| {part} | {task} | {whole:.1f} | {tasks[task]():.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1])
