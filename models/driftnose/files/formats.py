"""Tell a file's format, and open its sheets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import from_json

from driftnose.files import bosch, packed, pairs
from driftnose.files.faults import Fault
from driftnose.files.rows import Row, opening_of, separator_of, split, unstamped, unwrapped
from driftnose.files.sheet import Sheet, sheet_of
from driftnose.files.source import Source
from driftnose.files.unpacking import unpack

TEXTS = (".csv", ".tsv", ".txt", ".log", ".dat", ".lvm", ".json", ".jsonl", ".ndjson")
READABLE = (*TEXTS, *packed.READERS, bosch.RAW, bosch.LABELS)
FOREIGN = (".pdf", ".doc", ".docx", ".zip", ".xml", ".html", ".yaml", ".yml", ".arff", ".md", ".py")
HEAD_LINES, HEAD_CHARACTERS, TELLING_LINES = 1000, 200_000, 60
MOST_JSON_CHARACTERS = 2**24


def sheets_of(source: Source) -> Iterator[tuple[str, Sheet | None]]:
    """Each sheet with its name. One that is empty or hidden is None."""
    if source.suffix in packed.READERS:
        yield from ((name, _delimited(part, ",")) for name, part in unpack(source))
    else:
        yield "", _text_sheet(source)


def head_of(source: Source) -> list[str]:
    """The first lines that are not blank."""
    head, size = list[str](), 0
    for line in islice(filter(str.strip, source.lines()), HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > HEAD_CHARACTERS and len(head) > 3:
            break
    return head


@lru_cache(maxsize=1)  # an import looks at a file two or three times before it stores it
def _text_sheet(source: Source) -> Sheet | None:
    if source.suffix in FOREIGN:
        raise _unknown(source)
    if (document := _json_document(source)) is not None:
        return _json_sheet(document)
    head = head_of(source)
    text = "".join(head).rstrip("\0")  # a card that lost its power leaves these
    if 50 * text.count("\0") > len(text) or text.lstrip().startswith(("<?xml", "<!", "<html")):
        raise _unknown(source)
    telling = _telling(head)
    if pairs.is_json(telling):
        if separator := _beside_json_cells(head):
            return _delimited(source, separator)
        fields = pairs.Fields.of(list(map(pairs.json_values, head)))
        return sheet_of(lambda: pairs.json_rows(source.lines(), fields), names=fields.names)
    if not (opening := opening_of(telling)) and pairs.is_paired([t[:2000] for t in telling]):
        names = pairs.usual_names(head)
        sheet = sheet_of(lambda: pairs.paired_rows(source.lines(), names), ";", names)
        return sheet and replace(sheet, is_serial=True)
    return _delimited(source, separator_of(list(unwrapped(telling, opening))), opening)


def _telling(head: list[str]) -> list[str]:
    """The later lines that hold numbers, since a board prints its boot messages first."""
    numbered = [line for line in head if re.search(r'[\d"]', unstamped(line)[1])]
    lines = numbered if 4 * len(numbered) > len(head) else head
    start = max(len(lines) // 2 if len(lines) > 8 else 0, len(lines) - TELLING_LINES)
    return lines[start - "".join(lines[:start]).count('"') % 2 :]  # not from within a quoted cell


def _beside_json_cells(head: list[str]) -> str | None:
    """The separator, if the first line names columns beside one of JSON: `time,payload,label`."""
    around = re.sub(r"\{.*\}", "", head[-1])
    separators = "\t;," if '"{""' in head[-1] else "\t;"
    fitting = (s for s in separators if 1 < head[0].count(s) <= around.count(s))
    return None if "{" in head[0] else next(fitting, None)


def _delimited(source: Source, separator: str, opening: str = "") -> Sheet | None:
    return sheet_of(lambda: split(unwrapped(source.lines(), opening), separator), separator)


def _unknown(source: Source) -> Fault:
    name = f"the format {source.suffix}" if source.suffix not in ("", *TEXTS) else "its format"
    return Fault(f"{name} is not known; save it as CSV. Known are {' '.join(READABLE)}")


def _json_document(source: Source) -> Any:
    """None unless the whole file is one JSON value that holds a list."""
    encoding = source.encoding
    with source.open() as file:
        content = file.read(1024)
        if not content.decode(encoding, "ignore").lstrip("\ufeff \t\r\n").startswith(("{", "[")):
            return None
        content += file.read(MOST_JSON_CHARACTERS)
    text = content.decode(encoding, "replace").removeprefix("\ufeff")
    try:
        document = from_json(text)
    except ValueError as error:
        if source.suffix != ".json" or pairs.json_values(text.partition("\n")[0]):
            return None  # it may be JSON Lines
        cause = "over 16 MiB; save it as JSON Lines" if len(content) > MOST_JSON_CHARACTERS else ""
        raise Fault(f"it is {cause or f'not valid JSON: {error}'}") from None
    return None if source.suffix in (".jsonl", ".ndjson") else document


def _json_sheet(document: Any) -> Sheet | None:
    """Edge Impulse's data acquisition format, or a list of objects or of rows."""
    match document:
        case {"payload": {"sensors": [*sensors], "values": [*values]} as payload}:
            names = [str(s.get("name") if isinstance(s, dict) else s) for s in sensors]
            sheet, step = _listed_rows(values, names), payload.get("interval_ms")
            rate = 1000 / step if isinstance(step, int | float) and 1e-3 <= step <= 1e9 else None
            notes = ["Edge Impulse's format"]
            return sheet and replace(sheet, is_log=True, rate_hz=rate, notes=notes)
        case [dict(), *_]:
            return _listed_objects(document)
        case [list(), *_]:
            return _listed_rows(document, None)
        case {"columns": [*names], "data": [*rows]}:  # as pandas splits a frame
            return _listed_rows(rows, list(map(str, names)))
        case dict():
            lists = [v for v in document.values() if isinstance(v, list) and v]
            if len(lists) == 1 and isinstance(lists[0][0], dict):  # such as ThingSpeak's `feeds`
                return _json_sheet(lists[0])
            if len(lists) == len(document) > 1 and len(set(map(len, lists))) == 1:  # of columns
                return _listed_rows(list(map(list, zip(*lists, strict=True))), list(document))
    raise Fault("this JSON is neither a list of readings nor in Edge Impulse's format")


def _listed_objects(objects: list[Any]) -> Sheet | None:
    fields = pairs.Fields.of(list(map(pairs.flattened, objects[:HEAD_LINES])))

    def read() -> Iterator[Row]:
        numbered = enumerate(map(pairs.flattened, objects), start=1)
        return (fields.row(n, values, "no reading") for n, values in numbered)

    return sheet_of(read, names=fields.names)


def _listed_rows(rows: list[Any], names: list[str] | None) -> Sheet | None:
    def read() -> Iterator[Row]:
        return (Row(n, list(pairs.flattened(row).values())) for n, row in enumerate(rows, start=1))

    return sheet_of(read, names=names)
