import re

import numpy as np
import pytest
from alembic import command
from sqlalchemy import select, text

from driftnose_service.storage import checkpoints
from driftnose_service.storage.database import Database, alembic_config
from driftnose_service.storage.tables import ReadingTable
from driftnose_service.storage.walks import walk
from tests.api import Project
from tests.programs import PgBouncer
from tests.simulated import gases


def test_the_migrations_build_exactly_the_tables(service, capsys):
    service.database.migrate()
    with service.database.write() as session:
        config = alembic_config(session.connection())
        config.print_stdout = print
        command.check(config)
    assert "No new upgrade operations" in capsys.readouterr().out


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_walk_reads_no_other_owners_rows(lab, service, newest_first):
    for device in "abc":
        lab.add(np.ones((1000, 1)), ["gas"] * 1000, labelled=device != "a", device=device)
    columns = {
        "ix_readings_project_id_id": ReadingTable.project_id,
        "ix_readings_device_id_id": ReadingTable.device_id,
        "ix_readings_class": ReadingTable.class_id,
        "ix_readings_amount": ReadingTable.device_id,
    }
    explain = "EXPLAIN QUERY PLAN" if service.database.is_sqlite else "EXPLAIN"
    with service.database.write() as session:
        session.execute(text("ANALYZE"))
        for index, column in columns.items():
            query = select(ReadingTable).where(ReadingTable.id > 5).limit(10)
            if index.endswith("amount"):
                query = query.where(ReadingTable.amount.is_not(None))
            sql = walk(query, (column, 1), newest_first).compile(
                compile_kwargs={"literal_binds": True}
            )
            plan = str(session.execute(text(f"{explain} {sql}")).all())
            assert index in plan
            assert not re.search("Sort|TEMP B-TREE", plan)


@pytest.mark.system
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_disk_that_fills_during_a_large_post_is_a_503_and_stores_nothing(lab, service):
    def run(*statements):
        with service.database.write() as session:
            for statement in statements:
                session.execute(text(statement))

    run(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'",
        "CREATE TRIGGER no_room AFTER INSERT ON readings EXECUTE FUNCTION fail()",
    )
    rows = [{"features": [n], "metadata": {"tab": "\t\\N é"}} for n in range(100)]
    assert "disk is full" in lab.post("/readings", 503, readings=rows)["detail"]
    run("DROP TRIGGER no_room ON readings")
    lab.post("/readings", readings=rows)
    assert [{name: r[name] for name in rows[0]} for r in lab.readings()] == rows


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sqlite_files_are_private_and_synced_in_full(start, tmp_path):
    for _ in range(2):  # a new database, and one that was left readable
        database = start().app.state.service.database
        files = sorted(tmp_path.glob("test.db*"))
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
        assert database.glance(text("PRAGMA fullfsync"))[0] == 1
        for file in files:
            file.chmod(0o644)


@pytest.mark.system
def test_pgbouncer_in_transaction_mode_changes_nothing(postgres, start):
    with PgBouncer(postgres) as pooler:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{pooler.port}/")
        for lab in [Project(start(url)) for _ in range(2)]:
            for _ in range(6):
                lab.calibrate(*gases(6))
                assert lab.accuracy(*gases(2)) == 1


def test_a_large_commit_is_checkpointed_before_the_next(tmp_path):
    database = Database(str(path := tmp_path / "large.db"))
    with database.write() as session:
        session.execute(text("CREATE TABLE blobs (content BLOB)"))
        rows = [{"content": bytes(1000)}] * checkpoints.LARGE
        session.execute(text("INSERT INTO blobs VALUES (:content)"), rows)
        driver = session.connection().connection.driver_connection
    with database.write():
        assert path.stat().st_size > 1000 * len(rows)
        assert driver.execute("PRAGMA wal_autocheckpoint").fetchone() == (1000,)
    database.close()
