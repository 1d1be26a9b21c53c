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


@pytest.mark.parametrize(("name", "unit"), [("CO (ppm)", ""), ("dosed", "ppb")])
def test_a_few_concentrations_could_be_set_points(name, unit):
    content = beside(name, [f"{n // 20 * 250}{unit}" for n in range(40)], SNIFF)
    with pytest.raises(Fault, match="set points"):
        first(content)
    assert first(content, roles={name: "amount"})[0].columns == NAMES
    assert first(content, roles={name: "sensor"})[0].columns == [*NAMES, name]


def test_a_stuck_part_and_a_varying_concentration_are_sensors():
    assert len(first(beside("eCO2 (ppm)", [400] * 20 + [450] * 20, SNIFF))[0].columns) == 4
    assert len(first(beside("CO2 (ppm)", [400] * 40, SNIFF))[0].columns) == 4
    assert len(first(beside("CO (ppm)", [3, 4] * 20, SNIFF))[0].columns) == 4
    assert len(first(beside("CO (ppm)", SNIFF[:, 0] + 9, SNIFF))[0].columns) == 4


def test_one_negative_number_could_stand_for_missing_values():
    content = beside("MQ9", [310, 720, -999, 705, 333, -999, 301, 740] * 2, [*TABLE] * 2)
    with pytest.raises(Fault, match="--missing -999"):
        first(content)
    assert len(first(content, missing=["-999"])[1].values) == 12
    assert len(first(content, roles={"MQ9": "sensor"})[1].values) == 16
    assert len(first(content.replace("301", "-301"))[1].values) == 16


def test_none_is_no_label_among_numbers_and_in_doubt_among_words():
    assert (
        labels(beside("label", ["1.0", "None", "2", "unlabeled"] * 2)) == ["1", None, "2", None] * 2
    )
    content = beside("label", ["tea", "None"] * 4)
    with pytest.raises(Fault, match="--missing None"):
        first(content)
    assert labels(content, missing=["None"]) == ["tea", None] * 4
    assert labels(content, label_column="label") == ["tea", "None"] * 4
    assert labels(content, Project(classes=["None"])) == ["tea", "None"] * 4


def test_the_names_of_values_are_no_labels():
    with pytest.raises(Fault, match="names of values"):
        first("".join(f"Sensor {n}\nRaw: {row[n]}\n" for row in SNIFF for n in (1, 2)))


def test_words_in_a_later_file_do_not_become_metadata_in_silence():
    project = Project(columns=NAMES, dimension=3, classes=["tea"])
    with pytest.raises(Fault, match="--label-column Drink"):
        first(beside("Drink", ["tea"] * 8), project)
    part, _ = first(beside("Drink", ["gin", "rum"] * 4), project)
    assert "Drink could be labels; if so, give --label-column Drink" in part.notes


def test_noise_about_one_level_could_be_a_recording():
    rows = [[300 + 5 * (n * n % 5), 200 - 4 * (n % 3), 100 + 4 * (n % 2)] for n in range(30)]
    with pytest.raises(Fault, match="--as traces"):
        first(lines([NAMES, *rows]))


def test_a_boot_line_as_wide_as_the_readings_is_no_header():
    boot = "ets Jan 8 2013,rst cause:2, boot mode:(3,6)\nload 0x4010f000, len 3460, room 16\n"
    part, _ = first(boot + lines(SNIFF[:, [0, 1, 2, 1]]))
    assert part.columns == ["s1", "s2", "s3", "s4"]
