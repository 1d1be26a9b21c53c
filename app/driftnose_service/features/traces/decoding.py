"""Decode a large body's samples piece by piece, straight into arrays.

Decoding a million rows in one call, and collecting them as garbage, would hold the GIL for half a
second. Nothing is refused here: any other body is decoded whole, and its checks name the fault.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from secrets import token_hex
from typing import Any

import numpy as np
from pydantic_core import from_json

from driftnose.arrays import Floats
from driftnose_service.core import limits

PIECE_BYTES = 2**16  # that are decoded in one call, during which no other thread can run

_SAMPLES = re.compile(rb'"samples"\s*:\s*(?=\[\s*\[)')
_BETWEEN_ROWS = re.compile(rb"\]\s*,\s*(?=\[)")
_IN_ROWS = b"0123456789+-.eE,[] \t\r\n"


def decode_with_arrays(text: bytes) -> Any:
    """As `from_json`, but the `samples` of the body or of its `traces` may come as arrays."""
    if len(text) > PIECE_BYTES and _SAMPLES.search(text):
        with suppress(ValueError, OverflowError):
            return _decode_apart(text)
    return from_json(text)


def _decode_apart(text: bytes) -> Any:
    """Decode the text with a random mark in place of each table, and then swap the tables in."""
    tables, rest, done = dict[str, Floats](), list[bytes](), 0
    while len(tables) < limits.TRACES and (found := _SAMPLES.search(text, done)):
        start, mark = found.end(), token_hex()
        rest += [text[done:start], f'"{mark}"'.encode()]
        done = _end_of_table(text, start)
        tables[mark] = np.concatenate([_rows(piece) for piece in _pieces(text, start, done)])
    body = from_json(b"".join([*rest, text[done:]]))
    traces = body.get("traces") if isinstance(body, dict) else None
    for trace in traces if isinstance(traces, list) else [body]:
        match trace:
            case {"samples": str(mark)} if mark in tables:
                trace["samples"] = tables.pop(mark)
    if tables:
        raise ValueError("some samples are not those of a trace")
    return body


def _end_of_table(text: bytes, start: int) -> int:
    """A table of numbers ends before the next name, and before its object does."""
    end = len(text)
    for stop in (b'"', b"}"):
        end = at if (at := text.find(stop, start, end)) >= 0 else end
    return text.rindex(b"]", start, end) + 1


def _pieces(text: bytes, start: int, end: int) -> Iterator[bytes]:
    """The table text[start:end] as smaller tables."""
    start += 1
    while cut := _BETWEEN_ROWS.search(text, start + PIECE_BYTES, end):
        yield b"[" + text[start : cut.start()] + b"]]"
        start = cut.end()
    yield b"[" + text[start:end]


def _rows(piece: bytes) -> Floats:
    if piece.translate(None, _IN_ROWS) or (rows := np.array(from_json(piece), float)).ndim != 2:
        raise ValueError("these are not rows of numbers")
    return rows
