"""The header that the service gives, against the service's own answers."""

from dataclasses import asdict

import numpy as np
import pytest

from driftnose.features.channels import Channel
from driftnose.simulation import GASES, SimulatedNose
from tests.api import Project
from tests.firmware import adc_counts, sniffer
from tests.simulated import gases

CHANNELS = [
    Channel(f"MQ-{n}", "adc", 12, 5, 5, 10_000 * n, "load" if n % 3 else "sensor")
    for n in range(1, 7)
]


def header(lab):
    return lab.http.get(f"{lab.path}/devices/default/model.h")


def trace(exposure):
    counts = [adc_counts(*pair) for pair in zip(exposure.samples.T, CHANNELS, strict=True)]
    return {"samples": np.transpose(counts).tolist(), "rate_hz": 1}


@pytest.mark.system
def test_the_header_matches_the_service_on_simulated_adc_traces(http, tmp_path):
    lab, nose = Project(http, channels=[asdict(c) for c in CHANNELS]), SimulatedNose(sensors=6)
    known = [nose.sniff(gas) for gas in GASES * 15]
    lab.post("/traces", traces=[trace(e) | {"label": e.gas, "amount": e.ppm} for e in known])
    lab.refresh()
    run, traces = sniffer(header(lab).text, tmp_path), []
    for _ in range(200):
        nose.age(days=1)
        traces.append(trace(nose.sniff()))
    answers, stored = run(*traces), lab.post("/traces", traces=traces)["readings"]
    served = [row["prediction"] for row in stored]

    features = np.array([lab.get(f"/readings/{row['id']}")["features"] for row in stored])
    amounts = np.array([list(one["amount"].values()) for one in served])
    errors = {
        "features": np.abs([a["features"] for a in answers] / features - 1).max(),
        "amounts": np.abs([a["amount"] for a in answers] / amounts - 1).max(),
    }
    same = sum(
        (a["label"], a["unfamiliar"]) == (b["label"], b["unfamiliar"])
        for a, b in zip(answers, served, strict=True)
    )
    unfamiliar = sum(one["unfamiliar"] for one in served)
    print(f"{same} of 200 agree, {unfamiliar} are unfamiliar; largest relative errors: {errors}")
    assert same >= 199
    assert 20 < unfamiliar < 180
    assert max(errors.values()) < 1e-3
    assert run({"samples": np.zeros((80, 6)), "rate_hz": 1})[0]["unfamiliar"]


def test_a_project_of_plain_features_names_them_and_takes_no_samples(http):
    lab = Project(http, columns=list("abcdefgh"))
    lab.calibrate(*gases(5))
    assert "#define DRIFTNOSE_CHANNELS 0 " in header(lab).text
    assert '"g",\n    "h"\n' in header(lab).text


def test_the_etag_follows_all_that_is_in_the_header(lab):
    nose = SimulatedNose(sensors=6)
    lab.post("/traces", traces=[trace(nose.sniff(gas)) | {"label": gas} for gas in GASES * 2])
    lab.refresh()
    assert "#define DRIFTNOSE_CHANNELS 6 " in header(lab).text
    tags = [header(lab).headers["etag"]]
    for change in ({"amount_unit": "ppm"}, {"sensors": list("abcdef")}, {"daily_budget": 3}):
        lab.put("", **change)
        tags.append(header(lab).headers["etag"])
    assert tags[0] != tags[1] != tags[2] == tags[3]
