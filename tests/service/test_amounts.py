import csv
import io

import numpy as np
import pytest

from tests.api import Project
from tests.monitor import Monitor

LEVELS = np.tile([20.0, 50, 100, 200], 3)


def post(lab, nose, levels=LEVELS, labelled=True):
    rows = [
        {"features": row, **({"label": gas, "amount": ppm} if labelled else {})}
        for number, gas in enumerate(nose.gases)
        for row, ppm in zip(nose.smell(levels, number).tolist(), levels, strict=True)
    ]
    return lab.post("/readings", readings=rows)["readings"]


def export(lab, table):
    return lab.http.get(f"{lab.path}/export/{table}.csv").text


def test_amounts_are_learned_reported_audited_and_exported(http):
    lab, nose = Project(http, audit_every=2), Monitor(1)
    post(lab, nose)
    lab.refresh()
    for reading, ppm in zip(post(lab, nose), LEVELS, strict=False):
        assert reading["prediction"]["amount"]["value"] == pytest.approx(ppm, rel=0.15)
    device, report = lab.device(), lab.get("/devices/default/calibration")["amounts"]
    assert (device["amount_error"] < 0.1, device["amounts_covered"]["of"]) == (True, 12)
    assert (report["methane"]["least"], report["methane"]["error"] < 0.1) == (20, True)
    *_, last = csv.DictReader(io.StringIO(export(lab, "predictions")))
    assert (
        float(last["first_amount_low"]) < float(last["amount"]) < float(last["first_amount_high"])
    )

    copy = Project(http, "copy")
    copy.upload({"readings.csv": export(lab, "readings")})
    assert [(r["amount"], r["features"]) for r in copy.readings()] == [
        (r["amount"], r["features"]) for r in lab.readings()
    ]
    lab.post("/classes/merge", name="methane", into="propane")
    assert lab.predict(nose.smell([50]))[0]["amount"]["value"] == pytest.approx(50, rel=0.15)


def test_an_amount_has_a_history_and_no_sheet_undoes_its_correction(lab):
    [reading] = lab.add([[1, 2]], ["CO"], sample="V-1")
    sheet = [{"sample": "V-1", "label": "CO", "amount": 0}]
    lab.post("/results", labels=sheet)
    for change in ({"amount": 7}, {}, {"amount": None}, {"amount": 8}):
        lab.post("/labels", labels=[{"reading_id": reading, "label": "CO", **change}])
    assert lab.post("/results", labels=sheet * 2)["corrected"]
    lab.label([reading], "air")
    history = lab.get(f"/readings/{reading}")["history"]
    assert [entry["amount"] for entry in history] == [0, 7, 7, None, 8, None]


@pytest.mark.parametrize(
    "given", ['"label": "CO", "amount": -1', '"label": "CO", "amount": NaN', '"amount": 3']
)
def test_a_bad_amount_is_refused_by_name(lab, given):
    body, headers = (
        f'{{"readings": [{{"features": [1], {given}}}]}}',
        {"Content-Type": "application/json"},
    )
    reply = lab.call("POST", "/readings", 422, content=body, headers=headers)
    assert reply["location"] == ["readings", 0, "amount"]


def test_files_bring_their_amounts(lab):
    table = "key,sample,MQ2,MQ3,gas,conc_ppm\na,V-1,1.5,7.2,CO,{}\nb,V-2,2.5,3.1,CO,\n"
    lab.upload({"table.csv": table.format(0)})
    assert [r["amount"] for r in lab.readings()] == [0, None]
    assert "amount" in lab.upload({"table.csv": table.format(-4)})[0]["error"]
    assert "not a finite" in lab.upload({"table.csv": table.format("inf")})[0]["error"]
    lab.put("", amount_unit="ppm")
    assert "ppb" in lab.upload({"table.csv": table.format(4).replace("ppm", "ppb")})[0]["error"]
    assert lab.upload({"table.csv": table.format(4)})[0]["relabelled"] == 1
    lab.upload({"results.csv": "sample,analyte,result,unit\nV-2,CO,12.5,ppm\n"})
    assert [r["amount"] for r in lab.readings()] == [4, 12.5]


def test_a_project_without_amounts_exports_none(drifted):
    assert "amount" not in "".join(
        export(drifted, t) for t in ("readings", "labels", "predictions")
    )
