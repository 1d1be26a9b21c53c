import gzip
import io

import openpyxl
import pytest

from driftnose.files import blocks
from driftnose_service.features.imports import upload
from tests.api import Project

CLEAN = """time,label,key,MQ-2,MQ-3
2026-02-13 10:00:00,air,k1,1.5,200.25
2026-02-14 11:30:00,ethanol,k2,3.25,100.5
2026-02-15 12:00:00,air,k3,1.75,1210.5
"""
BODY = CLEAN.partition("\n")[2]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in CLEAN.splitlines():
        book.active.append(
            [float(c) if c.replace(".", "").isdigit() else c for c in line.split(",")]
        )
    book.save(file)
    return file.getvalue()


SPELLINGS = {
    "decimal commas.csv": CLEAN.replace(",", ";").replace(".", ","),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "byte-order mark.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title.csv": "Bench 2, February\n\n" + CLEAN,
    "blank rows.csv": CLEAN.replace("\n", "\n,,,,\n\n"),
    "no header.csv": BODY,
    "capitals.csv": "TIME, Label ,KEY,MQ-2,MQ-3\n" + BODY,
    "dates.csv": CLEAN.replace("2026-02-13", "13/02/2026").replace("2026-02-14", "14 Feb 2026"),
    "book.xlsx": workbook(),
}


def stored(project):
    return [(r["measured_at"], r["label"], r["key"], r["features"]) for r in project.readings()]


def test_every_spelling_gives_the_readings_of_the_clean_file(lab):
    lab.upload({"clean.csv": CLEAN})
    assert stored(lab)[0] == ("2026-02-13T10:00:00Z", "air", "k1", [1.5, 200.25])
    for number, (name, content) in enumerate(SPELLINGS.items()):
        other = Project(lab.http, f"p{number}")
        assert other.upload({name: content})[0]["error"] is None
        assert stored(other) == stored(lab), name


def test_columns_are_matched_by_name_and_the_rest_is_metadata(lab):
    lab.upload({"a.csv": "a,b,humidity\n1,2,40\n"})
    lab.upload({"b.csv": "B;lot;flow;A\n4;007;1,5;3\n"})
    assert [(r["features"], r["metadata"]) for r in lab.readings()] == [
        ([1, 2], {"humidity": 40}),
        ([3, 4], {"lot": "007", "flow": 1.5}),
    ]
    assert "it lacks the project's b" in lab.upload({"c.csv": "a,c\n1,2\n"})[0]["error"]


@pytest.mark.parametrize("time", ["", "2026-02-01,"])
def test_the_same_file_adds_nothing_and_a_longer_copy_only_its_new_rows(lab, time):
    text = f"{time and 'date,'}a,b\n{time}1,2\n{time}1,2\n"
    files = {"a.csv": text, "copy.csv": text.replace(",", ";"), "longer.csv": f"{text}{time}1,2\n"}
    for name, count in zip(files, (2, 2, 3), strict=True):
        [report] = lab.upload({name: files[name]})
        assert (report["error"], len(lab.readings())) == (None, count)


def test_a_dry_run_says_how_it_reads_and_stores_nothing(lab):
    [report] = lab.upload({"a.csv": CLEAN}, dry_run=True, timezone="Europe/Berlin")
    assert report["summary"] == "3 readings, 3 with a label"
    assert {"2 features: MQ-2, MQ-3", "first time: 2026-02-13T10:00:00+01:00"} <= set(
        report["notes"]
    )
    assert (lab.readings(), lab.get("")["columns"]) == ([], None)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2026-02-16,air,k4,x,1", "line 5, column MQ-2: 'x' is not a number"),
        ("2026-02-16,air,k4,1,nan", "line 5, column MQ-3: 'nan' is not a finite"),
        ("2026-02-16,air,k4,1", "line 5: it has 4 cells"),
        ("soon,air,k4,1,1", "line 5, column time: 'soon' is not a date"),
        ("1970-01-01,air,k4,1,1", "line 5: measured_at"),
        ("2999-01-01,air,k4,1,1", "line 5: 2999"),
        ("2026-02-16,a\x07r,k4,1,1", "line 5: label"),
        ("2026-02-16,air,k1,1,1", "line 5: the key 'k1' was used above"),
        ("2026-02-16,air,old,1,1", "line 5: key: 'old' already names"),
    ],
)
def test_a_bad_row_is_named_and_its_file_stores_nothing(lab, monkeypatch, row, cause):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 1)
    lab.add([[5, 5]], ["air"], key="old")
    assert f"bad.csv, {cause}" in lab.upload({"bad.csv": CLEAN + row})[0]["error"]
    assert (len(lab.readings()), lab.get("")["classes"]) == (1, [])


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        ("date,a\n01/02/2026,1\n", "--day-first", {"day_first": True}),
        ("date,a\n46066,1\n", "day number", {"metadata": ["date"]}),
        ("1.5,2.5,1\n3.5,0.5,2\n", "--label-column 3", {"label_column": "3"}),
    ],
)
def test_what_could_mean_two_things_is_refused_until_it_is_settled(lab, text, cause, options):
    assert cause in lab.upload({"a.csv": text})[0]["error"]
    assert lab.upload({"a.csv": text}, **options)[0]["error"] is None


def test_a_result_sheet_labels_what_matches_and_lists_the_rest(lab):
    lab.upload({"a.csv": "sample,a,b\nV-1,1,2\nV-1,1,3\nV-2,5,2\n"})
    sheet = {"lab.csv": "Sample;Result;ppm\nV-1;ethanol;40\nV-9;acetone;3\nV-2;;\n"}
    assert lab.upload(sheet, dry_run=True)[0]["summary"].endswith("2 readings get a new label")
    assert lab.get("")["classes"] == []
    [report] = lab.upload(sheet)
    assert report["unmatched"] == ["line 3: no reading has the sample name 'V-9'"]
    lab.label([1], "air")
    assert lab.upload(sheet)[0]["error"] is None
    assert [(r["label"], len(r["history"])) for r in lab.readings()] == [
        ("air", 2),
        ("ethanol", 1),
        (None, 0),
    ]


def test_an_upload_cannot_name_a_file_outside_itself(lab):
    assert "not usable" in lab.upload({"../a.csv": CLEAN}, 422)["detail"]
    [report] = lab.upload({"m.csv": f"file,label\n{__file__},air\n"})
    assert (report["summary"], lab.readings()) == ("a manifest of 1 files", [])


def test_a_gzipped_upload_is_read_up_to_a_limit(lab, monkeypatch):
    files = {"a.csv.gz": gzip.compress(CLEAN.encode())}
    assert lab.upload(files)[0]["summary"].startswith("3 readings")
    monkeypatch.setattr(upload, "MOST_UNZIPPED", 100)
    assert "unzip to over" in lab.upload(files, 413)["detail"]
