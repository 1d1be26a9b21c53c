"""What the benchmark can run: driftnose under any settings, a baseline, or a user's class."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any, get_args

from driftnose.adaptation.wdlfr import PUBLISHED
from driftnose.evaluation.baselines import Frozen, MarginSampling, Refitted
from driftnose.evaluation.contestant import Factory
from driftnose.evaluation.fleet import Fleet
from driftnose.evaluation.remote import Address, Remote
from driftnose.learner import Learner
from driftnose.settings import (
    TORCH_MISSING,
    AdaptationName,
    ClassifierName,
    LossName,
    Settings,
    StrategyName,
)

BASELINES: dict[str, Factory] = {"frozen": Frozen, "margin": MarginSampling}
WORDS = {
    word: setting
    for setting, words in {
        "strategy": StrategyName,
        "classifier": ClassifierName,
        "adaptation": AdaptationName,
        "loss": LossName,
    }.items()
    for word in get_args(words)
}
# Forms of WDLFR that the benchmark compares with the one that the service runs.
WDLFR_VARIANTS: dict[str, dict[str, Any]] = {
    "wdlfr-published": PUBLISHED,
    "wdlfr-lambda-0": {"weight": 0.0},
}
# How a user's class is called, as (verb, arguments, keywords).
CALLS: list[tuple[str, list[str], list[str]]] = [
    ("add", ["features"], []),
    ("add", ["features", "labels"], []),
    ("ask", ["count"], ["needed_only"]),
    ("teach", ["ids", "labels"], []),
    ("predict", ["features"], []),
]
AMOUNT_CALLS = [
    ("add", ["features", "labels"], ["amounts"]),
    ("teach", ["ids", "labels"], ["amounts"]),
    ("predict_amount", ["features"], []),
]


def resolve(name: str, service: Address | None = None, amounts: bool = False) -> Factory:
    """A baseline, `module:Class`, or values of settings joined by `+`, such as `al-dc-er+elm`.

    Settings are run by the `service`, if one is given. All other methods run in this process.
    """
    if name in BASELINES:
        return BASELINES[name]
    if ":" in name:
        return _users_class(name, amounts)
    settings: dict[str, Any] = {}
    network: dict[str, Any] = {}
    for word in name.split("+"):
        if word in WDLFR_VARIANTS:
            word, network = "wdlfr", WDLFR_VARIANTS[word]
        if word not in WORDS:
            known = f"{', '.join([*WORDS, *WDLFR_VARIANTS])}, or alone {', '.join(BASELINES)}"
            raise ValueError(
                f"method {name!r}: {word!r} is neither module:Class nor one of {known}"
            )
        if word != "auto" and settings.setdefault(WORDS[word], word) != word:
            raise ValueError(f"method {name!r} names two values of {WORDS[word]}")
    chosen = Settings(**settings)
    if service and network:
        raise ValueError(f"method {name!r} is not a setting, so a service cannot run it")
    if service:
        return lambda seed: Remote(service, {**settings, "seed": seed})
    if chosen.adaptation == "wdlfr" and not find_spec("torch"):
        raise ValueError(TORCH_MISSING)
    return lambda seed: Fleet(Learner(replace(chosen, seed=seed), network))


def _users_class(name: str, amounts: bool) -> Factory:
    module, _, attribute = name.partition(":")
    try:
        kind = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"method {name!r} cannot be loaded: {error}") from None
    missing = [verb for verb in ("add", "ask", "teach", "predict") if not hasattr(kind, verb)]
    if missing and not (hasattr(kind, "fit") and hasattr(kind, "predict")):
        raise ValueError(f"method {name!r} has neither fit and predict, nor {', '.join(missing)}")
    if not inspect.isclass(kind):
        raise ValueError(f"method {name!r} is an object; name its class")
    seeds = [one for one in ("seed", "random_state") if one in inspect.signature(kind).parameters]
    _check_call(name, kind, attribute, [], seeds)

    def seeded(seed: int) -> Any:
        return kind(**dict.fromkeys(seeds, seed))

    if missing:
        return lambda seed: Refitted(seeded(seed), seed)
    gauges = amounts and hasattr(kind, "predict_amount")
    for verb, arguments, keywords in [*CALLS, *AMOUNT_CALLS * gauges]:
        if inspect.isfunction(function := inspect.getattr_static(kind, verb)):
            _check_call(name, partial(function, None), verb, arguments, keywords)
    return seeded


def _check_call(
    name: str, function: Callable[..., object], verb: str, arguments: list[str], keywords: list[str]
) -> None:
    try:
        inspect.signature(function).bind(*arguments, **dict.fromkeys(keywords))
    except TypeError as error:
        call = f"{verb}({', '.join([*arguments, *(f'{word}=...' for word in keywords)])})"
        raise ValueError(f"method {name!r} must allow the call {call}: {error}") from None
