import io

import numpy as np
import pandas as pd
import pytest

from driftnose_service.features.exports import tables
from tests.api import Project
from tests.simulated import gases


def export(project, name, **query):
    reply = project.http.get(f"{project.path}/export/{name}", params=query)
    assert reply.status_code == 200, reply.text
    return reply.content


@pytest.mark.parametrize(("table", "rows"), [("readings", 96), ("labels", 37), ("predictions", 96)])
def test_both_formats_hold_the_same_rows_across_pages(drifted, monkeypatch, table, rows):
    monkeypatch.setattr(tables, "MOST_PAGE_ROWS", 25)
    drifted.label([1], "ethanol")
    text = pd.read_csv(io.BytesIO(export(drifted, f"{table}.csv")))
    typed = pd.read_parquet(io.BytesIO(export(drifted, f"{table}.parquet")))
    assert (len(text), list(text)) == (rows, list(typed))
    assert text["label"].dropna().tolist() == typed["label"].dropna().tolist()
    assert (pd.to_datetime(text["measured_at"]) == typed["measured_at"]).all()


def test_no_text_is_left_for_a_spreadsheet_to_run(lab):
    lab.put("", columns=["=a", "b"])
    lab.add([[-1.5, 2]], ["=1+1"], labelled=True, device="@nose", sample="-x", key="+1")
    header, row = export(lab, "readings.csv").decode().splitlines()
    assert header.endswith("'=a,b")
    assert row.startswith("1,'@nose,'+1,'-x,")
    assert row.endswith("'=1+1,,-1.5,2.0")


def test_an_export_imports_again(lab):
    features, labels = gases(4)
    lab.add(features, labels, labelled=True, device="nose")
    copy = Project(lab.http, "copy")
    assert not copy.upload({"a.csv": export(lab, "readings.csv")})[0]["error"]
    assert [(r["device"], r["label"]) for r in copy.readings()] == [("nose", y) for y in labels]
    np.testing.assert_array_equal([r["features"] for r in copy.readings()], features)


def test_a_key_that_an_import_made_up_may_come_beside_the_row_that_it_was_made_for(lab):
    lab.add([[1, 2]], ["air"], measured_at="2026-02-03T08:00:00Z")
    keyless, copy = export(lab, "readings.csv"), Project(lab.http, "copy")
    copy.upload({"a.csv": keyless})
    both = keyless + export(copy, "readings.csv").partition(b"\n")[2]
    [report] = Project(lab.http, "both").upload({"a.csv": both})
    assert (report["error"], report["new"], report["already_stored"]) == (None, 1, 1)


def test_an_empty_project_exports_and_an_unknown_device_is_refused(lab):
    assert pd.read_parquet(io.BytesIO(export(lab, "readings.parquet"))).empty
    lab.get("/export/readings.csv", 404, device="nobody")


def test_a_device_asks_cheaply_whether_there_is_a_newer_model(lab):
    def ask(tag):
        return lab.http.get(f"{lab.path}/devices/default/model.h", headers={"If-None-Match": tag})

    assert ask("").status_code == 404
    lab.calibrate(*gases(5))
    tag = ask("").headers["etag"]
    assert (ask(tag).status_code, ask(tag).content) == (304, b"")
    lab.post("/classes/merge", name="acetone", into="propanone")
    assert '"propanone"' in ask(tag).text
    tag = ask(tag).headers["etag"]
    lab.calibrate(*gases(5, seed=1))
    assert "#define DRIFTNOSE_MODEL_VERSION 2\n" in ask(tag).text
