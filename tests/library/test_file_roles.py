"""Columns that look like sensors or labels and are none, and the questions about them."""

import json

import pytest

from driftnose.files.faults import Fault
from driftnose.files.options import Options, Project
from driftnose.files.reader import read
from tests.files import LABELS, SNIFF, TABLE, lines, source

NAMES = ["MQ2", "MQ3", "MQ135"]


def beside(name, cells, rows=TABLE, separator=","):
    body = ([*row, cell] for row, cell in zip(rows, cells, strict=True))
    return lines([[*NAMES, name], *body], separator)


def first(content, project=None, **options):
    [part] = read(source("a.csv", content), Options(**options), project)
    return part, next(part.records)


def labels(content, project=None, **options):
    return [facts.label for facts in first(content, project, **options)[1].facts]


@pytest.mark.parametrize("note", ["dry; cold", "dry | cold"])
def test_a_mark_in_every_note_is_not_the_separator(note):
    assert first(beside("note", [note] * 8))[1].values.tolist() == TABLE.tolist()


@pytest.mark.parametrize("separator", [";", "\t"])
def test_json_in_a_cell_keeps_the_columns_beside_it(separator):
    payloads = [json.dumps(dict(zip(NAMES, row, strict=True))) for row in TABLE.tolist()]
    rows = [[n, one, LABELS[n]] for n, one in enumerate(payloads)]
    _, found = first(lines([["id", "payload", "label"], *rows], separator))
    assert (found.values.tolist(), [f.label for f in found.facts]) == (TABLE.tolist(), LABELS)
