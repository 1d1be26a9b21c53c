"""Error reduction sampling."""

import numpy as np

from driftnose.arrays import Floats, softmax
from driftnose.classifiers.base import TEMPERATURE
from driftnose.selection.problem import Problem
from driftnose.settings import LossName

JUDGED_ON = 400  # pool readings over which the loss is averaged
ANSWERS_TRIED = 6  # a candidate's likeliest classes; the others carry almost no probability
BLOCK = 100  # candidates at a time, which keeps the work in the processor's cache


def error_reduction(problem: Problem) -> Floats:
    """By how much each candidate's label is expected to lower the pool's loss."""
    classifier, candidates = problem.classifier, problem.candidates
    others = problem.rng.permutation(len(candidates))[:JUDGED_ON]
    scores = classifier.scores(candidates)
    beliefs = softmax(scores / TEMPERATURE)
    answers = np.argsort(-beliefs, axis=1)[:, :ANSWERS_TRIED]
    chances = np.take_along_axis(beliefs, answers, axis=1)
    chances /= chances.sum(1, keepdims=True)

    influence = classifier.influence(candidates, candidates[others]).astype(np.float32)
    before = (scores[others].T / TEMPERATURE).astype(np.float32)  # (classes, others)
    expected = np.zeros(len(candidates))
    for answer, chance in zip(answers.T, chances.T, strict=True):
        errors = ((np.eye(scores.shape[1])[answer] - scores) / TEMPERATURE).astype(np.float32)
        for start in range(0, len(candidates), BLOCK):
            block = slice(start, start + BLOCK)
            after = before + errors[block, :, None] * influence[block, None, :]
            expected[block] += chance[block] * pool_loss(after, problem.loss)
    return pool_loss(before, problem.loss) - expected


def pool_loss(logits: Floats, loss: LossName) -> Floats:
    """Equation 4 (log) or 5 (zero-one), for logits (..., classes, readings)."""
    shifted = logits - logits.max(-2, keepdims=True)
    odds = np.exp(shifted)
    total = odds.sum(-2)
    if loss == "zero-one":
        return (1 - 1 / total).mean(-1)
    return (np.log(total) - (odds * shifted).sum(-2) / total).mean(-1)
