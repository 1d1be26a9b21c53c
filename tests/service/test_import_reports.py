"""What an import says that it did, and what a project keeps from it."""

import gzip
import json
from itertools import permutations

import numpy as np
import pytest

from driftnose_service.features.imports import upload
from tests.api import Project
from tests.files import LABELS, SNIFF, TABLE, lines, workbook

HEADER = "a,b,c,label\n"
ROWS = [[*values, label] for values, label in zip(TABLE.tolist(), LABELS, strict=True)]


def counts(report):
    assert report["error"] is None
    return [report[name] for name in ("new", "already_stored", "relabelled", "passed_over")]


def test_a_mended_table_stores_only_what_has_changed(lab):
    [first] = lab.upload({"a.csv": HEADER + lines(ROWS)})
    assert (counts(first), first["new_classes"]) == ([8, 0, 0, 0], ["tea", "cocoa"])
    mended = [list(row) for row in ROWS]
    mended[1][0], mended[4][3], mended[5][3] = 999, "mint", "tea"
    lab.label([6], "cocoa")  # an expert's answer stays
    files = {"a.csv": "Bench 2\n" + HEADER + lines(mended)}
    [report] = lab.upload(files)
    assert (counts(report), report["new_classes"]) == ([1, 6, 1, 1], ["mint"])
    assert report["lines"] == ["line 1 is passed over: 'Bench 2'"]
    assert (len(lab.readings()), counts(lab.upload(files)[0])) == (9, [0, 8, 0, 1])


def test_a_row_that_equals_a_stored_one_by_chance_is_a_reading_of_its_own(lab):
    lab.upload({"a.csv": HEADER + lines(ROWS)})
    other = {"b.csv": HEADER + lines([[5, 9, 4, "air"], [*ROWS[3][:3], "air"], [7, 1, 6, "air"]])}
    assert [counts(lab.upload(other)[0]) for _ in range(2)] == [[3, 0, 0, 0], [0, 3, 0, 0]]


def test_rows_that_an_earlier_release_stored_are_known(lab):
    keys = ["70c36989db92e5495eaa266f-1", "03fee9ed1d497f16c2b78284-1"]
    lab.post(
        "/readings",
        readings=[{"features": r[:3], "key": k} for r, k in zip(ROWS, keys, strict=False)],
    )
    assert counts(lab.upload({"a.csv": "a,b,c\n" + lines(TABLE[:2])})[0]) == [0, 2, 0, 0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_imports_unchanged_and_adds_nothing_to_its_project(lab, clock, suffix):
    facts = {"metadata": {"note": "x, y", "lot": [1]}, "measured_at": clock.ago(hours=1)}
    lab.add([[1, 1 / 3], [2, 5], [3, 7]], ["-ve", "n/a", "1.0"], True, "=a", sample="@1", **facts)
    lab.label(lab.add([[4, 9]], ["air"], device="b", key="k"))
    files = {f"a.{suffix}": lab.http.get(f"{lab.path}/export/readings.{suffix}").content}
    before = lab.readings(), lab.get("")
    assert counts(lab.upload(files)[0]) == [0, 4, 0, 0]
    assert (lab.readings(), lab.get("")) == before

    copy = Project(lab.http, "copy")
    copy.upload(files)
    kept = ("device", "sample", "measured_at", "label", "metadata", "features")
    assert [[r[n] for n in kept] for r in copy.readings()] == [
        [r[n] for n in kept] for r in before[0]
    ]
    answers = lab.http.get(f"{lab.path}/export/predictions.csv").content
    assert "export of labels or predictions" in copy.upload({"p.csv": answers})[0]["error"]


def test_a_project_remembers_the_answers(lab):
    def sheet(rows):
        return {"a.csv": "when,old,b,Type\n" + lines(["01/02/2026", *row] for row in rows)}

    first = sheet(np.c_[TABLE[:, :2], [1, 2] * 4])
    answers = {"rename": {"old": "a"}, "missing": [-200], "day_first": True}
    assert lab.upload(first, **answers)[0]["preview"]["roles"] == ["time", "sensor", "sensor", ""]
    lab.upload(first, roles={"Type": "label"}, **answers)
    assert counts(lab.upload(sheet([[5, 6, 3], [-200, 1, 1]]))[0]) == [1, 0, 0, 1]
    last = lab.readings()[-1]
    assert (last["features"], last["label"], last["measured_at"][:10]) == (
        [5, 6],
        "3",
        "2026-02-01",
    )


def test_only_an_admins_import_changes_settings(start):
    http = start(token="secret")
    http.headers["Authorization"] = "Bearer secret"
    lab = Project(http)
    token = http.post("/v1/tokens", json={"name": "ann", "role": "expert", "project": "lab"})
    http.headers["Authorization"] = f"Bearer {token.json()['token']}"
    before = lab.get("")
    lab.upload({"a.csv": HEADER + lines(ROWS)}, 403)
    [report] = lab.upload({"a.csv": lines(TABLE)}, missing=["-200"])
    assert (report["new"], "only an admin's" in report["notes"][-1]) == (8, True)
    assert lab.get("") == before | {"dimension": 3}


@pytest.mark.parametrize(
    "options",
    [
        {"gas_names": True},
        {"kind": "table", "rate_hz": 2},
        {"labels_from": "sheet"},
        {"tags": {1: "a"}},
        {"labels": False, "label": "a"},
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(lab, options):
    assert "cannot take effect" in lab.upload({"a.csv": lines(TABLE)}, 422, **options)["detail"]


def test_files_are_read_alike_in_any_order(http):
    noise = np.random.default_rng(0).integers(300, 600, SNIFF.shape)
    files = {"a.csv": lines(SNIFF), "noisy.csv": lines(noise), "flat.csv": lines(5000 + noise % 9)}
    for number, names in enumerate(permutations(files)):
        reports = Project(http, f"p{number}").upload({name: files[name] for name in names})
        assert [report["summary"] for report in reports] == ["1 trace, 0 with a label"] * 3


def test_results_are_applied_after_their_readings(lab):
    results = [["sample", "result", "dilution"], ["V-1", "air", 10]]
    table = "sample,a,b,c,d\nV-1,1,2,3,4\n"
    reports = lab.upload({"lab.xlsx": workbook({"May": results}), "readings.csv": table})
    assert [counts(report) for report in reports] == [[1, 0, 0, 0], [0, 0, 1, 0]]


def test_a_manifest_can_come_after_its_traces(lab):
    lab.upload({"runs/tea/1.csv": lines(SNIFF), "runs/wine/1.csv": lines(2 * SNIFF)})
    [report] = lab.upload({"list.csv": "file,label\nwine/1.csv,red\ntea/1.csv,green\n9.csv,x\n"})
    assert [reading["label"] for reading in lab.readings()] == ["green", "red"]
    assert report["unmatched"] == ["line 4: 9.csv matches no file, and no stored trace"]


def test_one_bad_sheet_refuses_its_workbook(lab):
    book = workbook({"May": [["a", "b"], [1, 2]], "June": [["a", "b"], [3, 4], [5, "x"], [4, 1]]})
    assert "book.xlsx, sheet June, line 3, column b" in lab.upload({"book.xlsx": book})[0]["error"]
    assert lab.readings() == []


def test_a_small_upload_cannot_unpack_to_much(lab, monkeypatch):
    monkeypatch.setattr(upload, "MOST_UNZIPPED", 50_000)
    monkeypatch.setattr(upload, "MOST_LINES", 1000)
    files = {"a.xlsx": workbook({"a": [["x" * 1000, 1]] * 100})}
    files["b.csv.gz"] = gzip.compress(b"1,2\n" * 2000)
    first, second = (report["error"] for report in lab.upload(files))
    assert ("unpacks to too much" in first, "over 1,000 lines" in second) == (True, True)


def bosch_log(seed, name="log_File_1", scans=3):
    keys = ["sensor_index", "heater_profile_step_index", "timestamp_since_poweron", "label_tag"]
    keys += [
        "resistance_gassensor",
        "real_time_clock",
        "temperature",
        "relative_humidity",
        "pressure",
    ]
    log = {
        "configBody": {
            "heaterProfiles": [{"id": "h", "temperatureTimeVectors": [[], []]}],
            "sensorConfigurations": [{"sensorIndex": 0, "heaterProfile": "h"}],
        },
        "rawDataHeader": {
            "boardId": "b",
            "seedPowerOnOff": seed,
            "counterFileLimit": int(name[-1]),
        },
        "rawDataBody": {
            "dataColumns": [{"key": key} for key in keys],
            "dataBlock": [[0, n % 2, n, 1001, 900 + n, 0, 20, 40, 1000] for n in range(2 * scans)],
        },
    }
    labels = {"labelInformation": [{"labelTag": 1001, "labelName": "Specimen 1001"}]}
    return {f"{name}.bmerawdata": json.dumps(log), f"{name}.bmelabelinfo": json.dumps(labels)}


def test_a_later_bosch_log_must_say_what_its_tags_mean(lab):
    lab.upload(bosch_log("first"))
    lab.post("/classes/merge", name="Specimen 1001", into="avocado")
    assert counts(lab.upload(bosch_log("first"))[0]) == [0, 3, 0, 0]
    assert "--tag 1001=NAME" in lab.upload(bosch_log("second"))[0]["error"]
    lab.upload(bosch_log("second"), tags={1001: "coffee"})
    assert [reading["label"] for reading in lab.readings()] == ["avocado"] * 3 + ["coffee"] * 3


def test_a_bosch_log_that_is_cut_off_or_has_lost_its_labels_says_so(http):
    name = "log_File_2.bmerawdata"
    cut = {name: bosch_log("a", "log_File_2")[name][:-15]}
    [report] = Project(http).upload(cut, dry_run=True)
    assert report["summary"] == "2 readings, 0 with a label"
    assert all(said in " ".join(report["notes"]) for said in ("cut off", "log's first file"))
