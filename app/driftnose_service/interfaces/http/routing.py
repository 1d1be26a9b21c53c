"""The one path that every request takes: check the role, read the inputs, call, and reply."""

from collections.abc import Callable
from functools import partial
from inspect import iscoroutinefunction, signature
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError, create_model
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from driftnose import wire
from driftnose_service.core.errors import invalid
from driftnose_service.core.parsing import parse_binary, parse_json
from driftnose_service.core.roles import Caller, rule_of
from driftnose_service.features.traces.decoding import decode_with_arrays
from driftnose_service.interfaces.http.bodies import BodyLimit, read_body
from driftnose_service.interfaces.http.parameters import SUPPLIED
from driftnose_service.interfaces.http.replies import ErrorOut, reply_of

LARGE_BYTES = 2**19  # a larger body is checked in a thread, and waits for its turn
LARGE_AT_ONCE = 2  # which bounds the memory that parsed bodies take

# As a route's `openapi_extra`, this lets its vectors come in binary form.
_BINARY = {
    "type": "string",
    "format": "binary",
    "description": "Safetensors: the matrix `features`, and the rest of the body in `json`.",
}
ALSO_BINARY = {"requestBody": {"content": {wire.MEDIA_TYPE: {"schema": _BINARY}}}}


class Route(APIRoute):
    """FastAPI describes the endpoint as OpenAPI, and one pydantic model checks all of its inputs.

    FastAPI's own handler solves a tree of dependencies for each request, which would halve the rate
    of predictions. Here a parameter's name says where it comes from: SUPPLIED, `body`, `query` for
    the whole query string, or else the path, the query string or a header of that name.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        parameters, endpoint = signature(self.endpoint).parameters, self.endpoint
        supplied = {name: SUPPLIED[name] for name in parameters if name in SUPPLIED}
        fields: dict[str, Any] = {
            name: (one.annotation, ... if one.default is one.empty else one.default)
            for name, one in parameters.items()
            if name not in supplied
        }
        inputs, rule = create_model("Inputs", **fields), rule_of(endpoint, self.methods == {"GET"})
        headers = {one.name: one.alias for one in self.dependant.header_params}
        call = endpoint if iscoroutinefunction(endpoint) else partial(run_in_threadpool, endpoint)
        parsers: dict[str, Callable[[bytes], Any]] = {
            "application/json": partial(parse_json, what="body", decode=decode_with_arrays)
        }
        if self.openapi_extra == ALSO_BINARY:
            within = "readings" if "readings" in fields["body"][0].model_fields else None
            parsers[wire.MEDIA_TYPE] = partial(parse_binary, within=within)

        def arguments_of(request: Request, body: bytes, media_type: str) -> dict[str, Any]:
            query = dict(request.query_params) if request.scope["query_string"] else {}
            given = {**query, **request.path_params, "query": query}
            given |= {name: request.headers.get(header, "") for name, header in headers.items()}
            given.pop("body", None)
            if body and (parsed := parsers[media_type](body)) is not None:
                given["body"] = parsed
            if (caller := request.scope["caller"]) and caller.device and "project" in fields:
                _confine(caller, given, "body" in fields)
            try:
                checked = vars(inputs.model_validate(given))
            except ValidationError as error:
                raise invalid(error.errors()) from None
            return checked | {name: get(request) for name, get in supplied.items()}

        async def answer(request: Request) -> Response:
            if caller := request.scope["caller"]:  # only open paths have no caller
                rule.check(caller, request.path_params.get("project"))
            body, kind = await read_body(request, parsers) if "body" in fields else (b"", "")
            if len(body) < LARGE_BYTES:
                return reply_of(await call(**arguments_of(request, body, kind)))
            async with request.app.state.large_bodies:
                arguments = await run_in_threadpool(arguments_of, request, body, kind)
                return reply_of(await call(**arguments))

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            reply = await answer(Request(scope, BodyLimit(scope, receive)))
            await reply(scope, receive, send)

        self.app = app


def _confine(caller: Caller, given: dict[str, Any], has_body: bool) -> None:
    """Keep a bound token to its own device, which is meant where a body names none."""
    inputs = given.setdefault("body", {}) if has_body else given
    if isinstance(inputs, dict):
        caller.check_device(str(inputs.setdefault("device", caller.device)).strip())


def api_router(tag: str, prefix: str = "") -> APIRouter:
    responses: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": ErrorOut, "description": "Refused; nothing was stored."},
        503: {"model": ErrorOut, "description": "It cannot be done now; try again."},
    }
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route, responses=responses)
