"""Templates to pages. Everything that goes into one is escaped."""

import json
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from driftnose.charts.plots import DARK
from driftnose_service.core.errors import Refusal
from driftnose_service.interfaces.console import words
from driftnose_service.interfaces.http.guard import COOKIE

# Plotly writes inline styles, and Swagger UI draws icons from data: URLs. No script is inline.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; img-src 'self' data:; style-src 'self' 'unsafe-inline'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def ago(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    return next(
        (f"{seconds // size:.0f} {unit} ago" for unit, size in UNITS if seconds >= size), "now"
    )


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def query(**parameters: object) -> str:
    return "?" + urlencode({name: value for name, value in parameters.items() if value})


templates = Environment(
    loader=PackageLoader("driftnose_service.interfaces.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(query=query, dark_colours=DARK)
templates.filters.update(
    ago=ago,
    as_text=as_text,
    segment=words.segment,
    counted=words.counted,
    sensor=words.sensor,
    utc=lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
    percent=words.percent,
    figure=lambda number: f"{float(f'{number:.4g}'):g}",
    grouped=lambda number: f"{number:,}",
)


def render(request: Request, template: str, status: int = 200, **content: Any) -> HTMLResponse:
    caller = request.scope.get("caller")
    common = {
        "project": None,
        "section": None,
        "progress": None,
        "caller": caller,
        "signed_in": COOKIE in request.cookies,
        "is_admin": bool(caller and caller.role == "admin"),
        "is_expert": bool(caller and caller.role in ("admin", "expert")),
        "demo": request.app.state.demo,
        "now": request.app.state.service.clock(),
    }
    return HTMLResponse(templates.get_template(template).render(common | content), status, HEADERS)


def error_page(request: Request, refusal: Refusal) -> HTMLResponse:
    title = HTTPStatus(refusal.status).phrase.capitalize()
    field = next((step for step in refusal.location[::-1] if isinstance(step, str)), "")
    detail = f"{field.replace('_', ' ')}: {refusal.cause}" if field else refusal.cause
    return render(request, "error.html", refusal.status, title=title, detail=detail)
