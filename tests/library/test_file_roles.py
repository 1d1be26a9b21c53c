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


@pytest.mark.parametrize(
    "name",
    ["DHT22Temp", "T1", "φ/%", "__v", "door_open", "Sensor1_Status", "S1_GasIndex", "CO setpoint"],
)
def test_what_is_logged_beside_the_sensors_is_none_of_them(name):
    assert first(beside(name, [21] * 8))[0].columns == NAMES


def test_numbered_columns_are_sensors_if_no_others_are():
    assert first(lines([["T1", "T2", "T3"], *TABLE]))[0].columns == ["T1", "T2", "T3"]


def test_a_state_that_varies_in_a_table_could_be_its_label():
    with pytest.raises(Fault, match="--label-column Fire Alarm"):
        first(beside("Fire Alarm", [0, 1] * 4))
    assert labels(beside("Label_Tag", [0, 1] * 4)) == ["0", "1"] * 4


def test_the_time_of_receipt_stands_in_for_a_missing_one():
    content = beside("received", [f"2026-02-03 08:0{n}" for n in range(8)])
    assert first(content)[1].facts[1].measured_at.minute == 1
    content = beside("received,created_at", [f"2026-02-04,2026-02-03 08:0{n}" for n in range(8)])
    assert first(content)[1].facts[0].measured_at.day == 3
