"""Lines that are cut in bulk must give what they give one by one."""

import csv
import io

import numpy as np
import pytest

from driftnose.files import blocks, rows
from driftnose.files.faults import Fault
from driftnose.files.options import Options
from driftnose.files.reader import read, read_readings
from driftnose.spreadsheet import csv_text
from tests.files import TABLE, lines, source

ODD_LINES = [
    *("", "# restarted", "label,mq2,mq3", "mean,1,2", "Heating...", "tea,1,2,", "tea, -1 ,2 V"),
    *('"tea",1,"2"', '"t""ea",1,2', '"two\nlines",1,2', "12:00:01.123 -> tea,1,2"),
    *("tea,nan,2", "tea,1,oops", "tea,1", "tea,1,2,3"),
]


def outcome(text):
    try:
        [part] = read(source("a.csv", text), Options(kind="table", missing=["nan"]))
        return [(block.facts, block.values.tolist()) for block in part.records], part.passed_over
    except Fault as fault:
        return str(fault)


@pytest.mark.parametrize("separator", [",", ";", " "])
def test_an_odd_line_among_plain_ones_is_read_as_if_all_came_alone(separator, monkeypatch):
    plain = lines(["tea", 300.5 + n * 7 % 11, 400 + n * 5 % 13] for n in range(25))
    texts = [f"label,mq2,mq3\n{plain}{odd}\n{plain}tea,305,4" for odd in ODD_LINES]
    texts = [text.replace(",", separator) for text in texts]
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 19)
    in_bulk = list(map(outcome, texts))
    assert {type(one) for one in in_bulk} == {tuple, str}
    monkeypatch.setattr(rows, "SHORTEST_STRETCH", 1000)
    assert list(map(outcome, texts)) == in_bulk


def test_keys_stay_as_they_are_stored():
    readings, _ = read_readings(source("a.csv", lines([["mq2", "mq3", "mq4"], *TABLE])))
    assert (readings.facts[1].key, readings.facts[1].fallback_key) == (
        "faa2449b16b8326aa3953830-1",
        "03fee9ed1d497f16c2b78284-1",
    )


def test_numbers_are_written_as_the_csv_module_writes_them():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 1)) * 10 ** rng.uniform(-6, 18, (2000, 1))
    for matrix in (values, values.round(), values.astype("f4"), TABLE, np.array([[np.inf, -0.0]])):
        csv.writer(expected := io.StringIO()).writerows(matrix.tolist())
        assert csv_text(matrix) == expected.getvalue()
