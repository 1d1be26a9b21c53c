"""The answer that a reading got on arrival, stored without repeating the names of its classes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np

from driftnose.prediction import Prediction
from driftnose_service.core.served import Served
from driftnose_service.storage.columns import row_blobs

ENTRY = np.dtype([("class_id", "<u4"), ("probability", "<f8")])


def as_columns(
    served: Served | None, predictions: Sequence[Prediction | None]
) -> Iterable[tuple[dict[str, Any] | None, bytes | None]]:
    """The columns `prediction` and `probabilities` of each reading."""
    if not served:
        return [(None, None)] * len(predictions)
    rests: list[dict[str, Any]] = [{**prediction} for prediction in predictions if prediction]
    entries = np.empty((len(rests), len(served.class_ids)), ENTRY)
    entries["class_id"] = served.class_ids
    entries["probability"] = [list(rest.pop("probabilities").values()) for rest in rests]
    return zip(rests, row_blobs(entries), strict=True)


def first_answer(reading: Any, name_of: Callable[[int], str | None]) -> Prediction | None:
    """From a row with both columns. Before schema 0003, `prediction` held all of it."""
    if (whole := reading.prediction) is None:
        return None
    if reading.probabilities is not None:
        entries = np.frombuffer(reading.probabilities, ENTRY).tolist()
        whole = whole | {"probabilities": {name_of(class_id): odds for class_id, odds in entries}}
    return cast(Prediction, {key: whole.get(key) for key in Prediction.__annotations__})
