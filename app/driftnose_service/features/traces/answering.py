"""Answer vectors, values by name, or traces, and store nothing."""

from typing import Annotated, Self

from anyio.to_thread import run_sync
from pydantic import Field, model_validator

from driftnose_service.core import limits
from driftnose_service.core.fields import (
    DEFAULT_DEVICE,
    Body,
    DeviceName,
    Features,
    Items,
    examples,
)
from driftnose_service.core.layout import column_names
from driftnose_service.core.service import Service
from driftnose_service.features.predictions.naming import Named, in_order
from driftnose_service.features.predictions.predict import Answers, Vectors, predict
from driftnose_service.features.traces.logic import check_size, extract
from driftnose_service.features.traces.rates import with_rates
from driftnose_service.features.traces.schemas import Trace


class PredictIn(Body):
    model_config = examples({"features": [[410.0, 95.5, 60.2, 188.0]]})

    device: DeviceName = DEFAULT_DEVICE
    features: Items[Features] | None = None
    traces: Annotated[list[Trace], Field(max_length=limits.TRACES, fail_fast=True)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.features is None) == (self.traces is None):
            raise ValueError("give either features or traces")
        return self


async def answer(service: Service, project: str, body: PredictIn) -> Answers:
    if body.features is not None and dict not in map(type, body.features):
        return await predict(service, project, body.device, body.features)
    return await predict(
        service, project, body.device, await run_sync(_vectors, service, project, body)
    )


def _vectors(service: Service, project: str, body: PredictIn) -> Vectors:
    with service.read(project) as scope:
        columns, traces = column_names(scope), with_rates(scope, body.device, body.traces or [])
        recipe, dimension = scope.settings.recipe(), scope.project.dimension
    given: list[Named | list[float]] = [*(body.features or ())]
    vectors = [
        in_order(values, columns, ("features", n))[0] if isinstance(values, dict) else values
        for n, values in enumerate(given)
    ]
    for n, trace in enumerate(traces):
        found = extract(recipe, trace, ("traces", n))
        check_size(trace.samples.shape[1], found, dimension, ("traces", n, "samples"))
        vectors.append(found.values.tolist())
    return vectors
