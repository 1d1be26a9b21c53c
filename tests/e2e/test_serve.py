import sqlite3
import subprocess
import sys

import numpy as np
import psutil
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from driftnose.loop import Loop
from driftnose_service.interfaces.cli.main import app
from tests.api import PAPER, Project
from tests.server import COMMAND, Server, environment, eventually
from tests.simulated import gases


def test_al_dc_recovers_from_real_drift_exactly_as_the_library_does(server, uci):
    order = np.random.default_rng(0).permutation(470)
    features, labels = (part[order] for part in uci[9])
    lab, loop = Project(server.http, "uci", **PAPER), Loop(**PAPER)
    lab.calibrate(*uci[1])
    before = lab.accuracy(features[300:], labels[300:])
    lab.add(features[:300], labels[:300])
    lab.answer(20)
    assert before < 0.7
    assert lab.accuracy(features[300:], labels[300:]) > 0.9

    loop.add(*uci[1])
    loop.refresh()
    loop.add(features[:300])
    for _ in range(20):
        asked = np.r_[loop.ask(needed_only=True), loop.ask()][:1]  # as the service lists them
        loop.teach(asked, labels[asked - 445])
    served = [list(answer["probabilities"].values()) for answer in lab.predict(features)]
    np.testing.assert_allclose(served, loop.predict_proba(features), atol=1e-6)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_learns_with_no_call_and_outlives_its_worker_and_a_kill(tmp_path):
    with Server(tmp_path, refresh_interval_seconds=1, label_delay_seconds=0.1) as server:
        lab = Project(server.http, **PAPER)
        lab.add(*gases(12), labelled=True)
        eventually(lambda: lab.device()["model_version"])
        server.worker().kill()
        lab.add(*gases(20, drift=2.5))
        asked = eventually(lab.asked)
        worker = server.worker()
        lab.label(asked)
        server.process.kill()
        eventually(lambda: has_ended(worker))

    with Server(tmp_path) as server:
        lab.http = server.http
        eventually(lambda: not lab.device()["behind"])
        assert lab.accuracy(*gases(10, drift=2.5, seed=1)) == 1


def test_the_process_that_answers_requests_loads_no_learner():
    code = "import sys, driftnose_service.interfaces.server\n"
    code += "print({'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_database_that_cannot_be_opened_is_explained(tmp_path):
    command = [*COMMAND, "serve", "--database", tmp_path / "no/folder.db"]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.splitlines()) == (
        1,
        ["Error: the database cannot be opened: unable to open database file"],
    )


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_every_command_explains_itself(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"])
    assert (result.exit_code, "Usage" in result.output) == (0, True), result.exception


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    result = CliRunner().invoke(app, ["serve", "--port", "0", "--database", f"{tmp_path}/a.db"])
    assert result.exit_code == 1
    assert "SQLite 3.31.1, and driftnose needs 3.35" in " ".join(result.stderr.split())
