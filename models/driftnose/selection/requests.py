"""A request for a label."""

from dataclasses import dataclass

LISTED = 100  # candidates ranked for those who ask for all of them
NO_LABEL_YET = "It has no label."  # the reason for a candidate that has not been ranked


@dataclass(frozen=True)
class Pick:
    """A strategy's choice among the candidates that it was shown."""

    row: int
    reason: str
    useful: bool = True  # false where the answer would teach too little
    tag: str = ""  # given back to the strategy with the answer


@dataclass(frozen=True)
class Request:
    reading_id: int
    reason: str  # in plain words, for the expert
    wanted: bool  # worth an expert's time now; the others are listed only on demand
    guess: str | None = None  # the predicted class
