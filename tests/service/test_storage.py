from alembic import command

from driftnose_service.storage.database import alembic_config


def test_the_migrations_build_exactly_the_tables(service, capsys):
    service.database.migrate()
    with service.database.write() as session:
        config = alembic_config(session.connection())
        config.print_stdout = print
        command.check(config)
    assert "No new upgrade operations" in capsys.readouterr().out
