"""The benchmark against a real server, and its report in a browser."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from driftnose.evaluation.bench import run
from driftnose.evaluation.remote import Address
from driftnose.evaluation.report import render
from driftnose.evaluation.scores import Trial
from driftnose_service.interfaces.cli.main import app
from tests.browser import chromium
from tests.rigs import FLEET, MEASURED, write_rig
from tests.server import Server

TOKEN = "a-token-that-is-long-enough-for-an-admin"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It refreshes only on request, as the library does, however long a run takes."""
    waits = {"label_delay_seconds": 3600, "refresh_interval_seconds": 3600}
    with Server(tmp_path_factory.mktemp("bench"), token=TOKEN, **waits) as running:
        running.http.put("/v1/projects/theirs").raise_for_status()
        before = running.http.get("/v1/projects").json()
        running.is_as_before = lambda: running.http.get("/v1/projects").json() == before
        yield running


def test_a_service_scores_as_the_library_does_on_a_fleet(server):
    trials = [Trial("chained", "auto", 2), Trial("stream-late", "al-dc-er+elm", 0)]
    here, there = (run(FLEET, trials, [0], service=s) for s in (None, Address(server.url, TOKEN)))
    for ours, theirs in zip(here, there, strict=True):
        assert (ours.answers.said == theirs.answers.said).all()
        np.testing.assert_allclose(ours.answers.confidence, theirs.answers.confidence, atol=0.02)
    assert server.is_as_before()


def test_a_service_estimates_amounts_as_the_library_does(server):
    trials, services = [Trial("chained", "auto", 2)], (None, Address(server.url, TOKEN))
    [here], [there] = (run(MEASURED, trials, [0], service=s, amounts=True) for s in services)
    for ours, theirs in zip(here.runs[0], there.runs[0], strict=True):
        np.testing.assert_allclose(theirs.estimates, ours.estimates, rtol=0.05, equal_nan=False)


def test_an_interrupted_run_leaves_no_project(server):
    def interrupt(trial):
        assert not server.is_as_before()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(FLEET, [Trial("chained", "auto", 0)], [0], interrupt, Address(server.url, TOKEN))
    assert server.is_as_before()


@pytest.mark.parametrize(
    ("token", "method", "cause"),
    [("", "auto", "token"), (TOKEN, "wdlfr-published", "a service cannot run it")],
)
def test_what_a_service_cannot_do_is_explained(server, tmp_path, token, method, cause):
    write_rig(rig := tmp_path / "rig.csv", FLEET)
    arguments = f"bench {rig} --url {server.url} --method {method} --out {tmp_path}".split()
    result = CliRunner().invoke(app, arguments, env={"DRIFTNOSE_TOKEN": token or None})
    assert result.exit_code == 1
    assert cause in result.output.splitlines()[-1]


@pytest.mark.system
def test_the_report_draws_offline_shows_names_as_text_and_saves_svg(tmp_path):
    name = "<b>x</b></script>"
    parts = [
        replace(b, labels=np.where(b.labels == "ethanol", name, b.labels)) for b in FLEET.batches
    ]
    data, report = replace(FLEET, batches=parts), tmp_path / "report.html"
    results = run(data, [Trial("chained", method, 2) for method in ("auto", "margin")], [0])
    report.write_text(render([data], results, "driftnose bench"), encoding="utf-8")
    with chromium() as browser:
        page, faults = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda call: call.url.startswith("http") and faults.append(call.url))
        page.goto(report.as_uri())
        matrix = page.get_by_role("figure", name="Confusion of auto")
        matrix.scroll_into_view_if_needed()
        with page.expect_download() as saved:
            matrix.locator(".modebar-btn").first.click()
        assert saved.value.suggested_filename.endswith(".svg")
        assert name in ElementTree.parse(saved.value.path()).getroot().itertext()
    assert not faults
