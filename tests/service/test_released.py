import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from driftnose_service.core.keyring import digest_of
from driftnose_service.jobs.backup import restore
from driftnose_service.storage.database import Database
from tests.api import Project
from tests.released import FOLDER


def assert_holds(found, expected):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (
            pytest.approx(expected, abs=1e-6) if isinstance(expected, float) else expected
        )


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_database_opens_answers_the_same_and_learns_on(
    start, database_url, tmp_path, clock, release
):
    stored, expected = (
        gzip.decompress((FOLDER / f"{release}.{kind}.gz").read_bytes()) for kind in ("db", "json")
    )
    (tmp_path / "test.db").write_bytes(stored)
    if not database_url.startswith("sqlite"):
        restore(tmp_path / "test.db", Database(database_url), replace=False)
    http, expected = start(), json.loads(expected)
    http.headers["Authorization"] = f"Bearer {expected['token']}"
    for name, answers in expected["projects"].items():
        lab = Project(http, name)
        assert_holds(
            {"readings": lab.readings(), "versions": lab.get("/versions")["versions"]}, answers
        )

    if monitor := expected.get("monitor"):
        lab = Project(http, "monitor")
        found = {"readings": lab.readings()} | lab.get("/versions") | lab.get("/episodes")
        assert monitor["episodes"]
        assert_holds(found, monitor)

    clock.advance(days=3650)
    lab = Project(http, "auto")
    lab.add([answers["readings"][0]["features"]], ["ethanol"])
    assert lab.refresh()["verdict"] == "passed"

    # The newest version of the release can be served again, and its state learned on from.
    old = expected["projects"]["auto"]
    version, features = old["versions"][0], [reading["features"] for reading in old["readings"]]
    lab.post(f"/devices/{version['device']}/rollback", model_version=version["model_version"])
    for reading, answer in zip(old["readings"], lab.predict(features), strict=True):
        assert_holds(answer, reading["current"])
    lab.add(features[:5], ["ethanol"] * 5, labelled=False)
    assert lab.refresh()["model_version"] > version["model_version"]


def test_a_released_sheet_and_device_token_go_on_as_before(start, database_url, tmp_path):
    """Schema 0001 kept a sheet's digest at the start of the note."""
    (path := tmp_path / "test.db").write_bytes(
        gzip.decompress((FOLDER / "0.1.0.db.gz").read_bytes())
    )
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("UPDATE labels SET note = 'result sheet 0123456789ab: run 4' WHERE id = 1")
        file.execute(
            "INSERT INTO tokens (digest, name, role, created_at) VALUES (?, 'bridge', 'device', ?)",
            [digest_of("old"), "2026-01-01 00:00:00"],
        )
    if not database_url.startswith("sqlite"):
        restore(path, Database(database_url), replace=False)
    http = start(token="secret")
    http.headers["Authorization"] = "Bearer secret"
    lab = Project(http, "auto")
    first = lab.get("/readings/1")
    assert first["history"][0]["source"] == "result sheet 0123456789ab"
    http.headers["Authorization"] = "Bearer old"
    for device in "ab":
        lab.add([first["features"]], ["ethanol"], device=device)
