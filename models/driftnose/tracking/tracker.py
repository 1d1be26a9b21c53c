"""One step of the default learner."""

from typing import Any

import numpy as np

from driftnose.adaptation.pooled import retrain
from driftnose.arrays import Bools, Floats, lead, softmax, standardise
from driftnose.bundle import Bundle
from driftnose.fit import Fit, Task
from driftnose.model import Model
from driftnose.monitoring.gate import TRIALS
from driftnose.readings import Needs
from driftnose.selection.requests import Request
from driftnose.tracking import gaussians, questions
from driftnose.tracking.eras import new_era
from driftnose.tracking.gaussians import Gaussians
from driftnose.tracking.hypotheses import explain
from driftnose.tracking.memory import UNKNOWN, Memory, recall, remembered
from driftnose.tracking.roll_call import roll_call
from driftnose.tracking.space import TEMPERATURE, Space
from driftnose.tracking.spreading import Spread, spread_labels

BACKLOG = 4000  # new readings that one step looks at
LABELLED = 600  # labels that every step looks at, beside those that it remembers
WATCHED = 60  # latest readings, for the watch on the sensors
YOUNG = 150  # readings; until an era has this many, each arrival reopens the question of its drift
SETTLED = 500  # readings; until then a device whose era began with a large move is "drifting"
LEAST_SURE = 0.4  # the share of each class that the first round of self-training leaves out
ROUNDS = 3
RULED_OUT = 0.05  # a label is suspect if it is this unlikely, though the model was fitted to it
STRANGE = 1.5  # times the familiar distance: a reading this far out is taken as a likely error
FAMILIAR = 2.0  # times the squared distance within which 95 % of the known readings lie


def needs(state: Bundle) -> Needs:
    if "seen" not in state:
        return Needs(recent=BACKLOG, labelled=BACKLOG)
    return Needs(WATCHED, LABELLED, remembered(state), arrived=(state["seen"], BACKLOG))


def track(task: Task) -> Fit:
    """Guess the new readings, follow any drift, spread the labels, refit, and plan questions."""
    shown = task.readings
    if len(shown.classes) < 2:
        return retrain(task)
    memory = recall(shown, task.state)
    if task.sensors_changed:
        memory.forget_guesses(memory.current)
    space = Space.fit(memory.readings.features)
    scaled, classes = space.scaling(shown.features), len(memory.classes)
    remembered_rows = np.isin(shown.ids, memory.readings.ids)
    z = (everything := space.project(scaled))[remembered_rows]
    era = _follow(memory, z, task.state.get("era", {"length": 0, "drifted": False}))

    noise = gaussians.noise_floor(z, memory.guesses, classes)
    active = memory.active(memory.prior.argmax(1))
    spread = spread_labels(memory, z, active)
    model, trust = _self_train(memory, z, active, spread, noise)
    spread.suspicion[_overruled(memory, z, model)[active]] = 1
    head = space.head(model, _familiar_within(model, z[active]))
    trials = _trials(memory, z, noise, trust)

    planned = questions.plan(memory, active, spread, era["length"]) or _leftovers(task)
    requests = _merged(
        planned, roll_call(memory, model.logits(z)) if era["length"] >= YOUNG else []
    )
    kept = active | memory.archive(active) if memory.new.any() else np.ones_like(active)
    seen = max(task.state.get("seen", -1), int(shown.ids[~shown.borrowed].max(initial=-1)))
    return Fit(
        Model(tuple(memory.classes), space.scaling, head, trials),
        space=_view(model, everything),
        pool=np.isin(shown.ids, memory.readings.ids[memory.current]),
        state={**memory.save(kept, seen), "era": era},
        requests=requests,
        report={"method": "tracker", "remembered": int(kept.sum())},
        drifting=era["drifted"] and era["length"] < SETTLED,
        moved=_moved(memory, scaled[remembered_rows]),
        suspects=memory.readings.ids[active][spread.suspicion > 0.5].tolist(),
    )


def _follow(memory: Memory, z: Floats, era: dict[str, Any]) -> dict[str, Any]:
    """Give every reading a guess and a prior, with no help from labels given since the last."""
    unknown, classes = memory.guesses == UNKNOWN, len(memory.classes)
    if not unknown.any():
        return era
    known = ~unknown if len(np.unique(memory.guesses[~unknown])) > 1 else memory.readings.labelled
    guesses = np.where(unknown, memory.labels, memory.guesses)[known]
    noise = gaussians.noise_floor(z[known], guesses, classes)
    model = gaussians.fit(z[known], guesses, memory.eras[known], classes, noise)
    strangeness = model.distances(z[unknown]).min(1) / _familiar_within(model, z[known])
    memory.prior[~unknown] = np.eye(classes)[memory.guesses[~unknown]]
    memory.prior[unknown] = softmax(model.logits(z[unknown]) / TEMPERATURE)
    memory.doubt[unknown] = np.where(
        strangeness > STRANGE, 1, model.doubt(z[unknown]).clip(max=0.99)
    )
    memory.guesses[unknown] = memory.prior[unknown].argmax(1)

    reopened = era["length"] < YOUNG or (unknown & ~memory.new).any()
    era = {**era, "length": era["length"] + int(memory.new.sum())}
    if memory.new.any() and (start := new_era(memory, z)):
        memory.starts.append(start)
        drifted = np.median(strangeness[memory.current[unknown]]) > 1 / FAMILIAR
        era, reopened = {"length": int(memory.current.sum()), "drifted": bool(drifted)}, True
    current = memory.current
    if reopened and len(np.unique(memory.guesses[~current])) > 1 and current.sum() > classes:
        memory.prior[current] = explain(memory, z, noise)
        memory.guesses[current] = memory.prior[current].argmax(1)
    return era


def _self_train(
    memory: Memory, z: Floats, active: Bools, spread: Spread, noise: float
) -> tuple[Gaussians, Floats]:
    """Fit to the surest of the spread labels, then to the fit's own guesses, which are updated."""
    guesses, eras, current = memory.guesses, memory.eras, memory.current
    classes, rows = len(memory.classes), np.flatnonzero(active)
    trusted = memory.labels != UNKNOWN
    trusted[rows[spread.suspicion > 0.5]] = False
    for number in np.setdiff1d(np.arange(classes), memory.labels[trusted]):
        trusted |= memory.labels == number  # nothing else says where this class is

    guesses[rows], sureness = spread.belief.argmax(1), lead(spread.belief)
    # Earlier eras keep their guesses, unless a late label has overturned them.
    movable = current | (active & (guesses != memory.prior.argmax(1)))
    used, groups = ~active & ~current, 2 * guesses[rows] + current[rows]
    for group in np.unique(groups):
        own = groups == group
        used[rows[own]] = sureness[own] >= np.quantile(sureness[own], LEAST_SURE)

    trust: Floats = np.ones(len(z))
    for done in range(ROUNDS):
        guesses[trusted], used[trusted] = memory.labels[trusted], True
        model = gaussians.fit(z[used], guesses[used], eras[used], classes, noise, trust[used])
        if not done:
            trust = gaussians.trust_in(model.distances(z)[np.arange(len(z)), guesses])
        guesses[movable] = model.logits(z[movable]).argmax(1)
        used |= active | bool(done)
    guesses[trusted] = memory.labels[trusted]
    return model, trust


def _overruled(memory: Memory, z: Floats, model: Gaussians) -> Bools:
    """The current era's unconfirmed labels that the refitted model rules out."""
    odds = softmax(model.logits(z) / TEMPERATURE)[np.arange(len(z)), memory.labels]
    open_to_doubt = memory.current & memory.readings.labelled & ~memory.readings.confirmed
    return open_to_doubt & (odds < RULED_OUT)


def _view(model: Gaussians, z: Floats) -> Floats:
    """For the papers' strategies: what tells the classes apart, and the distance from them all."""
    logits, far = model.logits(z), np.sqrt(model.distances(z).min(1, keepdims=True))
    logits -= logits.mean(1, keepdims=True)
    return np.c_[logits / max(logits.std(), 1e-9), standardise(far)]


def _familiar_within(model: Gaussians, z: Floats) -> float:
    """Readings lie closer to a model that was fitted to them, the more so the fewer they are."""
    overfit = (1 + z.shape[1] / len(z)) ** 2
    return FAMILIAR * overfit * max(np.quantile(model.distances(z).min(1), 0.95), 1)


def _trials(memory: Memory, z: Floats, noise: float, trust: Floats) -> dict[int, str]:
    """The current era's latest labels, as a fit without their readings sees them."""
    rows = np.flatnonzero(memory.current & memory.readings.labelled)[-TRIALS:]
    rest = np.setdiff1d(np.arange(len(z)), rows)
    if not len(rows) or len(rest) < len(rows):
        return {}
    guesses, eras = memory.guesses[rest], memory.eras[rest]
    model = gaussians.fit(z[rest], guesses, eras, len(memory.classes), noise, trust[rest])
    said = [memory.classes[guess] for guess in model.logits(z[rows]).argmax(1)]
    return dict(zip(memory.readings.ids[rows].tolist(), said, strict=True))


def _moved(memory: Memory, z: Floats) -> Floats:
    """For each feature, how far the classes stand from where they first stood, in deviations."""
    guesses, eras = memory.guesses, memory.eras
    now, first = (
        gaussians.class_means(z, guesses, len(memory.classes), gaussians.recency(guesses, order))
        for order in (eras, -eras)
    )
    return np.abs(now - first).mean(0)


def _merged(planned: list[Request], called: list[Request]) -> list[Request]:
    """The roll call comes after the other wanted requests, whose answers may make it needless."""
    merged: dict[int, Request] = {}
    for request in [*(r for r in planned if r.wanted), *called, *planned]:
        merged.setdefault(request.reading_id, request)
    return list(merged.values())


def _leftovers(task: Task) -> list[Request]:
    """With no candidate in memory, those that were shown can still be listed on demand."""
    shown = task.readings
    ids = shown.ids[~shown.labelled & shown.askable & ~shown.claimed][::-1][: questions.LISTED]
    return [Request(reading, "It has no label.", wanted=False) for reading in ids.tolist()]
