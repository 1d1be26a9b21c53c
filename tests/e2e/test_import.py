import gzip

import pytest
from typer.testing import CliRunner

from driftnose_service.interfaces.cli.main import app
from tests.api import Project
from tests.server import free_port


@pytest.fixture
def run(server):
    def run(*arguments, url=server.url):
        return CliRunner().invoke(app, ["import", *map(str, arguments), "--url", url])

    return run


def test_real_batches_with_and_without_labels(run, server, uci_files, uci):
    assert run(uci_files[1], "--project", "uci", "--gas-names").exit_code == 0
    result = run(uci_files[2], "--project", "uci", "--no-labels")
    assert (result.stderr, result.stdout.endswith("0 refused; 1244 new.\n")) == ("", True)
    lab = Project(server.http, "uci")
    assert lab.device()["readings"] == 445 + 1244
    assert sum(row["labelled_readings"] for row in lab.get("/classes")["classes"]) == 445
    assert lab.predict(uci[1][0][:1])[0]["label"] == "ethanol"
    assert lab.asked()
    assert len(lab.get("")["sensors"]) == 16


def test_importing_again_adds_only_the_labels(run, server, tmp_path):
    (tmp_path / "a.dat").write_text("1:1 2:2\n1:1 2:2\n")
    (tmp_path / "b.dat.gz").write_bytes(gzip.compress(b"air 1:1 2:2\nair 1:1 2:2\n"))
    files = [tmp_path / name for name in ("a.dat", "b.dat.gz", "a.dat")]
    assert run(*files, "--project", "again", "--device", "nose").exit_code == 0
    rows = Project(server.http, "again").get("/predictions", device="nose")["predictions"]
    assert [row["label"] for row in rows] == ["air", "air"]


def test_a_bad_file_stores_nothing(run, server, tmp_path):
    (tmp_path / "a.dat").write_text("1 1:1 2:2\n" * 2000 + "1 1:1 2:x\n")
    result = run(tmp_path / "a.dat", "--project", "bad")
    assert result.exit_code == 1
    assert "a.dat, line 2001: 'x' is not a number" in result.stderr
    assert server.http.get("/v1/projects/bad").status_code == 404


def test_a_missing_server_is_explained(run, tmp_path):
    (tmp_path / "a.dat").write_text("1 1:1 2:2\n")
    result = run(tmp_path / "a.dat", "--project", "p", url=f"http://127.0.0.1:{free_port()}")
    assert result.exit_code == 1
    assert "is 'driftnose serve' running?" in result.stderr
