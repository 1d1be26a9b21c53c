import pytest
from openpyxl import Workbook

from driftnose.datasets.batches import Columns, read_table
from driftnose.files.cells import decimal_mark, is_day_first, parse_number, parse_time

CLEAN = "batch,label,s1,s2\n10,air,1.5,2000\n2,smoke,-3,4e-2\n2,air,5,6\n"
EXPECTED = [("2", [[-3, 0.04], [5, 6]], ["smoke", "air"]), ("10", [[1.5, 2000]], ["air"])]


def read(tmp_path, text, **columns):
    (tmp_path / "t.csv").write_text(text)
    return summary(read_table(tmp_path / "t.csv", Columns(**columns)))


def summary(data):
    return [(b.name, b.features.tolist(), b.labels.tolist()) for b in data.batches]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , ").replace("\n", "\r\n\r\n"),
        CLEAN.replace("2000", '"2,000.0"'),
        CLEAN.replace("\n", ",\n") + ",,,,\n",
        CLEAN.replace("batch,label", "Batch,CLASS").replace("2,air", "2,AIR "),
        "\ufeffDrift study,,,\n\n" + CLEAN,
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_a_workbook(tmp_path):
    book = Workbook()
    rows = [["Drift study"], [], ["batch", "label", "s1", "s2"], [10, "air", 1.5, 2000]]
    for row in [*rows, [2, "smoke", -3, 0.04], [2, "air", 5, 6]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert summary(read_table(tmp_path / "t.xlsx")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "2,air,x,1\n", "line 5, column s1: 'x' is not a number"),
        (CLEAN + "2,air,,1\n", "line 5, column s1: a value is missing"),
        (CLEAN + "2,air,1,2,3\n", "line 5: it has 5 cells, not 4"),
        (CLEAN + "2,,1,2\n", "line 5, column label"),
        (CLEAN.replace("batch", "run"), "name the batch or date column"),
        ("date,label,s\n01/02/2026,a,1\n03/04/2026,a,1\n", "day or the month first"),
        ("", "is empty"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_dates_make_batches(tmp_path):
    text = "date,label,s\n01/03/2026,a,1\n02/01/2026,a,2\n09/01/2026,a,3\n"
    batches = read(tmp_path, text, day_first=True, period="month")
    assert [(name, rows) for name, rows, _ in batches] == [
        ("2026-01", [[2], [3]]),
        ("2026-03", [[1]]),
    ]


@pytest.mark.parametrize(
    "cell", ["2026-02-13", "13.02.2026", "2/13/2026", "13 Feb 2026", "2026/02/13"]
)
def test_spellings_of_a_date(cell):
    assert parse_time(cell, is_day_first([cell])).isoformat() == "2026-02-13T00:00:00"


def test_a_comma_that_could_be_either_is_refused_until_another_cell_tells():
    with pytest.raises(ValueError, match="decimal comma or a thousands separator"):
        decimal_mark(["1,234", "7"], "\t")
    assert parse_number("1,234", decimal_mark(["1,234", "0,5"], "\t")) == 1.234
    assert parse_number("1,234", decimal_mark(["1,234", "0.5"], "\t")) == 1234
