"""One fit of the default learner."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from driftnose import gaussians
from driftnose.arrays import Floats, standardise, thin
from driftnose.bundle import Bundle
from driftnose.gaussians import Gaussians
from driftnose.history import MOST_VALUES, Needs
from driftnose.methods.base import Drift, Fit, Task
from driftnose.methods.default import clusters, evidence, queue
from driftnose.methods.default.following import Era, take_in
from driftnose.methods.default.memory import Memory, recall
from driftnose.methods.default.motion import settling
from driftnose.methods.default.parameters import Parameters
from driftnose.methods.default.regressions import fit_labels, fit_shift
from driftnose.methods.default.spreading import spread_labels
from driftnose.methods.default.state import ACCOUNTS, State
from driftnose.methods.papers import Retraining
from driftnose.model import Head, Model
from driftnose.monitoring.steadiness import DRIFTED
from driftnose.monitoring.survey import Survey
from driftnose.projection import Projection
from driftnose.scaling import Scaling

BACKLOG = 4000  # new readings that one fit looks at
WATCHED = 60  # latest readings, for the watch on the sensors
DRIFTING = 500  # readings for which a drift counts as recent


@dataclass(frozen=True)
class DefaultMethod:
    """A mixture of three linear classifiers, each fitted under another account of the drift."""

    parameters: Parameters = field(default_factory=Parameters)

    def needs(self, state: Bundle) -> Needs:
        known, labels = State.load(state), self.parameters.active
        labelled = BACKLOG if known.seen is None else labels
        seen = -1 if known.seen is None else known.seen
        return Needs(WATCHED, labelled, labels, tuple(known.ids.tolist()), seen, BACKLOG)

    def inherited(self, state: Bundle) -> Bundle:
        return replace(State.load(state), seen=None, drift_began=None).save()

    def rewound(self, state: Bundle) -> Bundle:
        return {**state, **State.load(state).before_current_era().save()}

    def fit(self, task: Task) -> Fit:
        shown, state, p = task.readings, State.load(task.state), self.parameters
        if (most := MOST_VALUES // (2 * shown.features.shape[1])) < p.memory:
            p = p.model_copy(update={"memory": most})
        if not shown.labelled.any():
            return Retraining().fit(task)
        memory = recall(shown, state, p, task.seed)
        readings, beliefs, labelled = memory.readings, memory.beliefs, memory.readings.labelled
        if task.sensors_changed:
            memory.forget_guesses(memory.current)
        elif state.model:
            evidence.score_new_labels(memory, state.model)

        # Scale, and ask the labels alone how clearly their classes part.
        scaling = _scaling(memory)
        everything = scaling(shown.features).astype(np.float32)
        scaled = everything[np.isin(shown.ids, readings.ids)]
        projection = Projection.fit(scaled)
        z = projection(scaled)
        survey = Survey(readings[labelled], scaled[labelled], beliefs.eras[labelled])
        calibration = survey.eras == np.bincount(survey.eras).argmax()
        tested = survey.accuracy(calibration)
        accuracy = 1.0 if tested is None else tested
        clarity = float(np.interp(accuracy, p.clear, (0, 1)))

        # Take in the new readings, and spread the labels over them.
        floor = memory.noise_floor(z)
        era = take_in(memory, z, floor, state)
        if era.began is not None:
            survey = replace(survey, eras=beliefs.eras[labelled])
        strangeness = survey.familiarity.strangeness(scaled)
        posterior = spread_labels(memory, z, clarity)

        # Fit the accounts, and weigh them.
        followed = clusters.refit(memory, z, floor, posterior, strangeness <= 1)
        head = _accounts(memory, z, followed, projection, state.model)
        answers = head.layers(scaled[labelled])
        unfamiliar = float((strangeness[memory.current] > 1).mean())
        weights = evidence.weigh(memory, answers, clarity, unfamiliar)
        fitted = (answers[:, 0].argmax(1) == beliefs.labels[labelled])[calibration].mean()
        surprise = evidence.surprise(memory, overfit=fitted - (tested or 0))
        lapse = evidence.lapse(memory, surprise, accuracy, clarity)
        model = Model(tuple(memory.classes), scaling, replace(head, shares=weights * (1 - lapse)))

        rows, passing = posterior.rows, np.zeros(len(z), dtype=bool)
        if clarity:
            passing[-p.active :] = settling(z[-p.active :])
        outlook = queue.Outlook(
            layers=head.layers(scaled[rows]),
            weights=weights,
            strangeness=strangeness[rows],
            settling=passing[rows],
            clarity=clarity,
            surprise=surprise,
            persistence=memory.persistence(z),
            era_length=era.length,
        )
        drift = _drift(memory, state, era, strangeness)
        kept = memory.kept(rows) if memory.new.any() or state.seen is None else np.arange(len(z))
        seen = int(shown.ids[~shown.borrowed].max(initial=-1))
        after = State(
            seen, memory.classes, readings.ids[kept], beliefs[kept], era.length, drift, model
        )
        return Fit(
            model,
            space=partial(_view, followed, projection(everything)),
            pool=np.isin(shown.ids, readings.ids[memory.current]),
            state=after.save(),
            survey=survey,
            requests=queue.plan(memory, posterior, outlook),
            settled=_settled(outlook, strangeness[memory.current]),
            report={
                "method": "default",
                "remembered": len(kept),
                "accounts": dict(zip(ACCOUNTS, weights.round(3).tolist(), strict=True)),
            },
            drift=None if drift is None else Drift(drift, recent=era.length < DRIFTING),
            moved=_moved(memory, scaled),
            suspects=readings.ids[posterior.suspects].tolist(),
        )


def _scaling(memory: Memory) -> Scaling:
    """From the labels, so that no unlabelled reading changes it; while few, from their eras."""
    rows, eras = memory.readings.labelled, memory.beliefs.eras
    if rows.sum() < memory.parameters.era_readings:
        rows |= np.isin(eras, eras[rows & ~memory.new]) & ~memory.new
    return Scaling.fit(memory.readings.features[thin(np.flatnonzero(rows), 1000)])


def _accounts(
    memory: Memory, z: Floats, followed: Gaussians, projection: Projection, last: Model | None
) -> Head:
    """The three classifiers side by side. The regressions continue from the last fit's weights."""
    starts: list[Floats | None] = [None] * len(ACCOUNTS)
    width = memory.readings.features.shape[1]
    if last and (list(last.classes), len(last.scaling.knee)) == (memory.classes, width):
        weights, bias = projection(last.head.arrays["weights"].T).T, last.head.arrays["bias"]
        starts = [*np.hsplit(np.vstack([weights, bias]), len(ACCOUNTS))]
    trusted = memory.readings.labelled & (memory.beliefs.guesses == memory.beliefs.labels)
    joined = np.c_[
        fit_labels(memory, z, trusted, starts[0]),
        fit_shift(memory, z, trusted, starts[1]),
        followed.linear / memory.parameters.temperature,
    ]
    arrays = {"weights": projection.lift(joined[:-1]), "bias": joined[-1]}
    return Head("linear", arrays, np.ones(len(ACCOUNTS)))


def _drift(memory: Memory, state: State, era: Era, strangeness: Floats) -> int | None:
    """The id of the current era's first reading, if that era lies away from the labels."""
    drifted = np.median(strangeness[memory.current]) > DRIFTED
    if era.began is None:
        # If some of the era's readings have been excluded, the drift may have gone with them.
        before = state.ids[state.beliefs.eras == state.beliefs.eras.max(initial=0)]
        whole = np.isin(before, memory.readings.ids).all()
        return state.drift_began if era.continued and (whole or drifted) else None
    return int(memory.readings.ids[era.began]) if drifted else None


def _settled(outlook: queue.Outlook, strangeness: Floats) -> float:
    """Where classes overlap, the best request depends on the very latest readings. Where an era has
    drifted and comes in runs, the next run may be its first sight of a class.
    """
    drifted = np.median(strangeness) > DRIFTED
    return outlook.clarity * (1 - outlook.persistence if drifted else 1)


def _view(model: Gaussians, z: Floats) -> Floats:
    """For the papers' strategies: what tells the classes apart, and the distance from them all."""
    if len(model.means) < 2:
        return z
    logits, far = model.logits(z), np.sqrt(model.distances(z).min(1, keepdims=True))
    logits -= logits.mean(1, keepdims=True)
    return np.c_[logits / max(logits.std(), 1e-9), standardise(far)]


def _moved(memory: Memory, z: Floats) -> Floats:
    """For each feature, how far the classes stand from where they first stood, in deviations."""
    p, guesses, eras = memory.parameters, memory.beliefs.guesses, memory.beliefs.eras
    now, first = (
        gaussians.class_means(
            z,
            guesses,
            len(memory.classes),
            gaussians.recency(guesses, order, p.era_decay, p.class_readings),
        )
        for order in (eras, -eras)
    )
    return np.abs(now - first).mean(0)
