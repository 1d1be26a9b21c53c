"""A project's settings."""

from dataclasses import fields
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from driftnose.features.channels import Channel, Unit
from driftnose.features.recipe import ExtractorName, Recipe
from driftnose.files.options import Answers
from driftnose.settings import AdaptationName, ClassifierName, LossName, Settings, StrategyName
from driftnose_service.core import limits
from driftnose_service.core.fields import Body, Name, Number

Hours = Annotated[Number, Field(gt=0, le=24 * 366 * 10)]
Whole = Annotated[int, Field(strict=True, ge=0)]
Dimension = Annotated[Whole, Field(ge=1, le=limits.FEATURES)]


Positive = Annotated[Number, Field(gt=1e-9, le=1e12)]
Names = Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES)]


class ChannelIn(Body):
    name: Name
    unit: Unit = Field("raw", description="`context`, such as humidity, gives no feature.")
    bits: Annotated[Whole, Field(ge=1, le=32)] | None = None
    reference_volts: Positive | None = Field(None, description="What the highest count means.")
    supply_volts: Positive | None = None
    load_ohms: Positive | None = None
    across: Literal["load", "sensor"] = Field("load", description="Where the voltage is read.")


class ProjectSettings(Body):
    sensors: Names | None = Field(
        None, description="Names for equal, consecutive blocks of the features."
    )
    columns: Names | None = Field(None, description="The features' names, which imports match.")
    channels: Annotated[list[ChannelIn], Field(min_length=1, max_length=limits.CHANNELS)] | None = (
        Field(None, description="The columns of a trace. They set `sensors`.")
    )
    extractor: ExtractorName = Field("transient", description="How a trace becomes features.")
    import_answers: Answers | None = Field(
        None, description="What earlier imports were told, such as the roles of columns."
    )
    strategy: StrategyName = Field("auto", description="How readings are picked for labelling.")
    classifier: ClassifierName = Field("auto", description="What learns from the labels.")
    adaptation: AdaptationName = Field("auto", description="How drift is followed without labels.")
    loss: LossName = Field("log", description="The loss that `er` and `al-dc-er` look ahead to.")
    requests_per_pool: Whole = Field(
        20, le=limits.PAGE, description="The most requests that a paper's strategy keeps open."
    )
    seed: Whole = Field(0, lt=2**32, description="Seeds every random choice of the learner.")
    sample_lifetime_hours: Hours | None = Field(
        None, description="How long a sample can be named after it was measured; null is for ever."
    )
    sample_span_hours: Hours = Field(
        168, description="Readings further apart than this make a sample name ambiguous."
    )
    daily_budget: Whole | None = Field(
        None, le=10**6, description="The most requests a device may make in 24 hours."
    )
    audit_every: Annotated[Whole, Field(ge=1, le=10**9)] | None = Field(
        200, description="At most one in this many readings is audited; null is none."
    )
    request_style: Literal["sample", "reference"] = Field(
        "sample", description="Ask what a past sample was, or for a visit with a reference gas."
    )
    background_class: Name | None = Field(
        None, description="The class that means that nothing is happening, such as clean air."
    )
    stray_readings: Whole = Field(
        2, le=100, description="So many readings in a row neither open nor end an episode."
    )
    amount_unit: Name | None = Field(None, description="The unit of amounts, such as ppm.")
    silent_after_hours: Hours = Field(24, description="A device is silent after so long a pause.")
    retention_days: Annotated[Number, Field(gt=0, le=36_600)] | None = Field(
        None, description="Delete unlabelled readings this long after they came; null keeps all."
    )

    def for_learner(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def recipe(self) -> Recipe:
        return Recipe(self.extractor, [Channel(**dict(given)) for given in self.channels or ()])

    @property
    def lifetime(self) -> timedelta | None:
        """How long a label request lasts. Requests for a reference gas never lapse."""
        hours = self.sample_lifetime_hours if self.request_style == "sample" else None
        return timedelta(hours=hours) if hours else None
