import pytest
from typer.testing import CliRunner

from driftnose_service.interfaces.cli.main import app
from tests.api import Project
from tests.simulated import gases

VIEWS = ("", "/predictions", "/versions", "/classes", "/label-requests", "/claims", "/devices")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def contents(project):
    return [project.get(view) for view in VIEWS]


def test_a_running_service_is_backed_up_and_restored(drifted, database_url, tmp_path):
    drifted.post("/classes/merge", name="acetone", into="propanone")
    drifted.post("/claims")
    before, file = contents(drifted), tmp_path / "backup.db"
    assert run("backup", file, "--database", database_url).exit_code == 0
    assert "exists already" in run("backup", file, "--database", database_url).stderr
    assert file.stat().st_mode & 0o077 == 0

    later = drifted.add(*gases(2, seed=5), labelled=True)
    drifted.post("/classes/merge", name="propanone", into="ethanol")
    drifted.refresh()
    assert "--replace" in run("restore", file, "--database", database_url).stderr
    assert run("restore", file, "--database", database_url, "--replace").exit_code == 0
    assert contents(drifted) == before
    assert drifted.add(*gases(1, seed=6))[0] > later[-1]


def test_a_sqlite_file_moves_into_another_database(start, database_url, tmp_path):
    old = Project(start(str(tmp_path / "old.db")))
    old.calibrate(*gases(12))
    assert run("restore", tmp_path / "old.db", "--database", database_url).exit_code == 0
    new = Project(start())
    assert contents(new) == contents(old)
    assert new.calibrate(*gases(1, seed=1))[0] > 36


def test_restored_projects_keep_their_own_class_names(http, database_url, tmp_path):
    one, other = labs = Project(http, "one"), Project(http, "other")
    for lab in labs:
        lab.calibrate(*gases(12))
    one.post("/classes/merge", name="acetone", into="propanone")
    file, where = tmp_path / "b.db", ("--database", database_url)
    assert run("backup", file, *where).exit_code == 0
    assert run("restore", file, *where, "--replace").exit_code == 0
    assert [lab.predict(gases(1)[0])[0]["label"] for lab in labs] == ["propanone", "acetone"]
    reading = other.add(*gases(1))[0]
    assert "acetone" in other.get(f"/readings/{reading}")["prediction"]["probabilities"]


def test_a_restore_does_not_revive_a_revoked_token(http, database_url, tmp_path):
    where = ("--database", database_url)
    token = run("token", "create", "leaver", "--role", "admin", *where).stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert http.get("/v1/projects", headers=headers).status_code == 200
    assert run("backup", tmp_path / "b.db", *where).exit_code == 0
    assert run("token", "revoke", 1, *where).exit_code == 0
    assert run("restore", tmp_path / "b.db", *where).exit_code == 0
    assert run("token", "list", *where).stdout == "1  leaver: admin of all projects, revoked\n"
    http.app.state.service.keyring.forget()
    assert http.get("/v1/projects", headers=headers).status_code == 401


@pytest.mark.parametrize("content", [b"", b"not a database, but long enough" * 9])
def test_a_file_that_is_no_backup_replaces_nothing(drifted, database_url, tmp_path, content):
    (tmp_path / "b.db").write_bytes(content)
    before, result = (
        contents(drifted),
        run("restore", tmp_path / "b.db", "--database", database_url, "--replace"),
    )
    assert (result.exit_code, "b.db" in result.stderr) == (1, True)
    assert contents(drifted) == before


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        (lambda content: content[:-1], "b.db"),
        (lambda content: content.replace(b'"lot"', b'xlot"'), "b.db is damaged"),
        (lambda content: content.replace(b"vial-7", b"vial\xff7"), "b.db is damaged"),
    ],
    ids=["cut short", "in JSON", "in text"],
)
def test_a_damaged_backup_replaces_nothing(lab, database_url, tmp_path, damaged, cause):
    file, where = tmp_path / "b.db", ("--database", database_url)
    lab.add([[1, 2]], ["air"], sample="vial-7", metadata={"lot": 3})
    assert run("backup", file, *where).exit_code == 0
    file.write_bytes(damaged(file.read_bytes()))
    lab.add([[3, 4]], ["air"])
    result = run("restore", file, *where, "--replace")
    assert (result.exit_code, cause in result.stderr, len(lab.readings())) == (1, True, 2)


@pytest.mark.parametrize("name", ["lab?copy", "lab%20copy"])
def test_a_path_is_not_read_as_a_url(lab, database_url, tmp_path, name):
    (folder := tmp_path / "here" / name).mkdir(parents=True)
    assert run("backup", folder / "b.db", "--database", database_url).exit_code == 0
    assert run("restore", folder / "b.db", "--database", folder / name).exit_code == 0
    made = {path.name for path in folder.parent.rglob("*") if path.is_file()}
    assert made == {"b.db", name}
