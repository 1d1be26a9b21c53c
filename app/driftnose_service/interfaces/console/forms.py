"""A form for a project's settings, made from their schema so that none can be left out."""

import json
from dataclasses import dataclass
from typing import Any

from driftnose_service.core.settings import ProjectSettings

GROUPS = {
    "Sensors": ("sensors", "columns", "channels", "extractor", "import_answers"),
    "Learning": ("strategy", "classifier", "adaptation", "loss", "requests_per_pool", "seed"),
}
OTHERS = "Requests and records"


@dataclass(frozen=True)
class Input:
    name: str
    about: str
    kind: str  # how the page's script reads it: text, number, lines or json
    value: str
    choices: list[str]


def settings_form(settings: ProjectSettings) -> dict[str, list[Input]]:
    groups: dict[str, list[Input]] = {name: [] for name in (OTHERS, *GROUPS)}
    values = settings.model_dump(exclude_none=True)
    for name, schema in ProjectSettings.model_json_schema()["properties"].items():
        shape = schema.get("anyOf", [schema])[0]
        kind, value = _kind_and_text(shape, values.get(name))
        group = next((title for title, names in GROUPS.items() if name in names), OTHERS)
        about = schema["description"].replace("`", "").replace("null", "blank")
        groups[group].append(Input(name, about, kind, value, shape.get("enum", [])))
    return groups


def _kind_and_text(shape: dict[str, Any], value: Any) -> tuple[str, str]:
    if "$ref" in shape:
        return "json", json.dumps(
            {k: v for k, v in value.items() if v not in ({}, [])}
        ) if value else ""
    if shape["type"] == "array" and "$ref" in shape["items"]:
        return "json", "[" + ",\n ".join(map(json.dumps, value)) + "]" if value else ""
    if shape["type"] == "array":
        return "lines", "\n".join(value or ())
    if shape["type"] == "string":
        return "text", value or ""
    return "number", "" if value is None else str(value).removesuffix(".0")
