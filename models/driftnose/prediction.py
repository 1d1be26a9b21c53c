"""One answer of the service, as its API and its client both give it."""

from typing_extensions import TypedDict  # pydantic cannot read that of Python 3.11


class Amount(TypedDict):
    """An estimate in the project's unit, with its 90 % interval."""

    value: float
    low: float
    high: float


class Prediction(TypedDict):
    """The likeliest class and every class's probability. `unfamiliar`: it resembles no class."""

    label: str
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool
    model_version: int
    amount: Amount | None  # of that class; None if it has no amounts
