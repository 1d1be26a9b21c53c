from datetime import datetime
from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from driftnose.prediction import Prediction
from driftnose_service.core.fields import (
    DEFAULT_DEVICE,
    Amount,
    Body,
    DeviceName,
    Features,
    Items,
    Metadata,
    Moment,
    Name,
    examples,
)
from driftnose_service.features.labels.schemas import LabelOut
from driftnose_service.features.predictions.schemas import PredictionRow


class ReadingFacts(Body):
    """What can be said of a reading, whether it comes as features or as a trace."""

    key: Name | None = Field(None, description="The device's own id for it; makes a retry safe.")
    key_prefix: Name | None = Field(
        None,
        description="For a relay that cannot tell which key it sent the first time: a stored "
        "reading whose key starts with this counts as having `key`.",
    )
    sample: Name | None = Field(None, description="The lab's name for the physical sample.")
    label: Name | None = Field(None, description="Its class, if that is known.")
    amount: Amount | None = Field(None, description="How much of that class, if that is known.")
    measured_at: Moment | None = Field(None, description="The time received, if left out.")
    metadata: Metadata | None = Field(None, description="Anything else: lot, vial, humidity.")


class ReadingIn(ReadingFacts):
    features: Features


class ReadingsIn(Body):
    model_config = examples(
        {"readings": [{"features": [410.0, 95.5, 60.2, 188.0], "key": "run-7", "sample": "V-0042"}]}
    )

    device: DeviceName = DEFAULT_DEVICE
    readings: Items[ReadingIn]


class Stored(TypedDict):
    """A reading's id, and its answer: null while no model exists."""

    id: int
    prediction: Prediction | None


class StoredOut(TypedDict):
    readings: list[Stored]


class ReadingOut(PredictionRow):
    id: int
    features: list[float]
    received_at: datetime
    metadata: dict[str, Any] | None
    has_trace: bool
    context: dict[str, float] = Field(description="From its trace, such as the humidity.")
    excluded: bool = Field(description="It is not learned from.")
    label_set_aside: bool = Field(description="A rollback keeps its latest label out of learning.")
    suspect: bool = Field(description="Its label contradicts its surroundings.")
    history: list[LabelOut] = Field(description="Every label, withdrawal and skip, oldest first.")
