"""Field types that refuse what would be stored wrongly or break a later step."""

import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from driftnose.arrays import Floats
from driftnose_service.core import limits
from driftnose_service.core.errors import Invalid, Location

EARLIEST = datetime(2001, 1, 1, tzinfo=UTC)  # unset clocks start in 1970 or 2000
EARLIEST_UNIX_TIME = 1_577_836_800  # 2020; a smaller number is far more likely an uptime
CLOCK_SKEW = timedelta(days=1)
DEFAULT_DEVICE = "default"
PROJECT_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"


class Body(BaseModel):
    """Unknown fields are refused: a misspelt `label` must not be dropped in silence."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _of_bounded_size(cls, given: object) -> object:
        """Each unknown field would cost an error of its own."""
        if isinstance(given, dict) and len(given) > limits.OBJECT_FIELDS:
            unknown = next(name for name in given if name not in cls.model_fields)
            raise ValueError(f"has {len(given):,} fields, and there is no field {unknown!r:.60}")
        return given


def examples(*bodies: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(bodies)})


def _whole_number_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _name(value: str) -> str:
    name = value.strip()
    if not name:
        raise ValueError("must not be blank")
    for character in "" if name.isprintable() else name.replace("\N{NO-BREAK SPACE}", " "):
        if not character.isprintable():
            raise ValueError(f"holds the unprintable character U+{ord(character):04X}")
    return name


def _device(name: str) -> str:
    if "/" in name or name in (".", ".."):
        raise ValueError("must not hold '/' or be '.' or '..', since it becomes part of a URL")
    return name


def _note(value: str) -> str:
    if "\0" in value:
        raise ValueError("holds the character U+0000")
    return value


def parse_moment(value: object) -> datetime:
    """An ISO 8601 time with its zone, or Unix seconds."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if not EARLIEST_UNIX_TIME <= value < 1e10:
            raise ValueError(
                f"{value} is not a Unix time in seconds since 2020; it may be an uptime or "
                "milliseconds. Send a time such as 2026-03-01T12:00:00Z, or leave it out"
            )
        return datetime.fromtimestamp(value, UTC)
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"{value!r:.60} is not a time such as 2026-03-01T12:00:00Z") from None
    if moment.tzinfo is None:
        raise ValueError(f"{value} has no time zone; end it with Z or an offset such as +02:00")
    if not EARLIEST.year <= moment.year < 9000:
        raise ValueError(f"{value} is no plausible date; is the clock unset, or is it an uptime?")
    return moment.astimezone(UTC)


def _not_vanishing(amount: float) -> float:
    if 0 < amount < 1 / limits.AMOUNT:
        raise ValueError(f"{amount} is too small to learn from; give 0, or use a smaller unit")
    return amount + 0.0


def vectors_of(matrix: Floats) -> list[Floats | list[float]]:
    """The rows of (n, d) as inputs for `Features`.

    Sound rows stay arrays, which it takes as they are. Any other becomes a list, for it to refuse.
    """
    sound = np.isfinite(matrix).all(1) & (0 < matrix.shape[1] <= limits.FEATURES)
    rows = zip(matrix.astype(float, copy=False), sound.tolist(), strict=True)
    return [row if is_sound else row.tolist() for row, is_sound in rows]


def _vector_or_named(given: object, as_vector: ValidatorFunctionWrapHandler) -> object:
    """An object is flattened, so that {"ANALOG": {"A0": 4}} becomes {"ANALOG.A0": 4}."""
    if isinstance(given, np.ndarray):  # it comes from `vectors_of`, and is sound
        return given
    if not isinstance(given, dict):
        return as_vector(given)
    named, objects = dict[str, Any](), [("", given)]
    for path, fields in objects:
        if (
            len(named) + len(objects) + len(fields) > 2 * limits.FEATURES
            or len(path) > limits.NAME_LENGTH
        ):
            raise ValueError(f"has over {2 * limits.FEATURES:,} names, or is nested too deeply")
        for name, value in fields.items():
            if isinstance(value, dict):
                objects.append((f"{path}{name}.", value))
            else:
                named[path + name] = value
    return named


def checked_metadata(value: dict[str, Any], at: Location) -> dict[str, Any]:
    try:
        return _metadata(value)
    except ValueError as error:
        raise Invalid(f"what is kept as metadata {error}", at) from None


def _metadata(value: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [value]
    for _ in range(limits.METADATA_DEPTH):
        nested = [v.values() if isinstance(v, dict) else v for v in level]
        level = [v for values in nested for v in values if isinstance(v, dict | list)]
    if level:
        raise ValueError(f"is nested deeper than {limits.METADATA_DEPTH} levels")
    try:
        size = len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except ValueError:
        raise ValueError("holds NaN or an infinity, which JSON cannot store; send null") from None
    if size > limits.METADATA_BYTES:
        raise ValueError(f"takes {size:,} bytes; the limit is {limits.METADATA_BYTES:,}")
    return value


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Vector = Annotated[list[Number], Field(min_length=1, max_length=limits.FEATURES, fail_fast=True)]
Amount = Annotated[Number, Field(ge=0, le=limits.AMOUNT), AfterValidator(_not_vanishing)]
Features = Annotated[
    Vector,
    WrapValidator(_vector_or_named, json_schema_input_type=Vector | dict[str, Any]),
    Field(description="A list, or an object that is keyed by the project's `columns`."),
]
RowId = Annotated[int, Field(strict=True, ge=0, le=limits.LARGEST_ID)]
Name = Annotated[
    str,
    Field(max_length=limits.NAME_LENGTH),
    BeforeValidator(_whole_number_as_text),
    AfterValidator(_name),
]
DeviceName = Annotated[Name, AfterValidator(_device)]
Note = Annotated[str, Field(max_length=limits.NOTE_LENGTH), AfterValidator(_note)]
Moment = Annotated[datetime, BeforeValidator(parse_moment)]
Metadata = Annotated[dict[str, Any], AfterValidator(_metadata)]

Item = TypeVar("Item")
Items = Annotated[list[Item], Field(max_length=limits.ITEMS, fail_fast=True)]
