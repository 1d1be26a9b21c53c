"""What the reader is told: by the user, and by the project that the files are for."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from dateutil import tz
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from driftnose.features.channels import Channel
from driftnose.features.recipe import ExtractorName

Kind = Literal["table", "traces", "results"]
Role = Literal[
    "sensor", "context", "label", "amount", "time", "sample", "key", "device", "file", "metadata"
]
Text = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
MOST_COLUMNS = 16_384
TRACE_OPTIONS = {"extractor", "time_runs", "time_unit", "rate_hz", "cut", "window_seconds"}
COLUMN_OPTIONS: dict[str, Role] = {
    "label_column": "label",
    "time_column": "time",
    "key_column": "key",
    "sample_column": "sample",
}


class Answers(BaseModel):
    """The options that a project remembers, so that its next file needs none."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    roles: dict[Text, Role] = Field({}, max_length=MOST_COLUMNS)
    rename: dict[Text, Text] = Field({}, max_length=MOST_COLUMNS)
    missing: list[Text] = Field([], max_length=100)
    day_first: bool | None = None
    time_unit: Literal["s", "ms", "us", "min"] | None = None
    rate_hz: Positive | None = None
    cut: bool | None = None


class Options(Answers):
    """docs/import.md describes each."""

    kind: Kind | None = None
    sheets: list[Text] = Field([], max_length=2000)

    labels: bool = True
    label: Text | None = None
    labels_from: Literal["folder", "name", "sheet"] | None = None
    gas_names: bool = False
    tags: dict[int, Text] = Field({}, max_length=1000)

    label_column: Text | None = None
    time_column: Text | None = None
    key_column: Text | None = None
    sample_column: Text | None = None
    metadata: list[Text] = Field([], max_length=MOST_COLUMNS)
    features: list[Text] = Field([], max_length=MOST_COLUMNS)

    measured_at: datetime | None = None
    timezone: Annotated[str, Field(pattern=r"^[A-Za-z][\w+/:-]{0,60}$")] | None = None

    extractor: ExtractorName | None = None
    time_runs: Literal["down", "across"] | None = None
    window_seconds: Positive | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and not tz.gettz(name):
            raise ValueError(f"{name!r} is no time zone, such as UTC or Europe/Berlin")
        return name

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        labelling = self.given & {"label", "labels_from", "gas_names", "tags"}
        if labelling and not self.labels:
            raise ValueError(f"{flag(min(labelling))} cannot take effect beside --no-labels")
        if self.cut and self.window_seconds:
            raise ValueError("--window-seconds cannot take effect beside --cut")
        return self

    @property
    def given(self) -> set[str]:
        """The names of the options that differ from their defaults."""
        fields = Options.model_fields
        return {name for name, field in fields.items() if getattr(self, name) != field.default}

    @property
    def column_roles(self) -> dict[str, Role]:
        """Every role that an option gives to a column."""
        return {
            **dict.fromkeys(self.features, "sensor"),
            **dict.fromkeys(self.metadata, "metadata"),
            **{name: role for o, role in COLUMN_OPTIONS.items() if (name := getattr(self, o))},
            **self.roles,
        }


class Project(BaseModel):
    """What a project has settled, under the names of its settings. A new one has nothing."""

    name: str | None = None
    dimension: int | None = None
    columns: list[str] | None = None
    sensors: list[str] | None = None
    channels: list[Channel] | None = None
    extractor: ExtractorName = "transient"
    amount_unit: str | None = None
    classes: list[str] = []
    aliases: list[str] = []  # the earlier names of classes
    import_answers: Answers | None = None
    read_only: bool = False  # the importer is known to have no right to change these

    def changed(self, settings: Mapping[str, Any]) -> "Project":
        return Project(**{**dict(self), **settings})

    @property
    def answers(self) -> Answers:
        return self.import_answers or Answers()

    @property
    def names(self) -> list[str]:
        """The columns that its files must have."""
        return self.columns or [channel.name for channel in self.channels or ()]


def flag(option: str) -> str:
    """An option as the command spells it."""
    spelt = {"roles": "role", "tags": "tag"}.get(option, option)
    return "--" + spelt.replace("_", "-")
