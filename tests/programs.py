"""Real PostgreSQL, PgBouncer, Redis and Mosquitto servers, each on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

from tests.server import eventually, free_port


def program(name):
    folders = ["/usr/sbin", *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders]))
    assert found, f"{name} is not installed; run 'make programs'"
    return found


class Program:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="driftnose-test-"))
        # None of them should run as root, and PostgreSQL will not.
        self.options = {
            "cwd": self.folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
        }
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self.process = subprocess.Popen(self.command(), **self.options)
        eventually(self.answers)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def answers(self):
        assert self.process.poll() is None, f"{self.command()[0]} ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class Postgres(Program):
    stop_signal = signal.SIGINT

    def __init__(self, durable=False):
        super().__init__()
        self.durable = durable
        create = [program("initdb"), "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*create, "--no-locale"], check=True, **self.options)

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), "-D", "data", *address, *([] if self.durable else ["-F"])]

    def url(self, name="postgres"):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return super().answers() and psycopg.connect(self.url()).close() is None
        return False

    def new_database(self):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := 't' + uuid.uuid4().hex)}")
        return self.url(name)


class PgBouncer(Program):
    """Gives each transaction the same connection to the server, whichever client it is from."""

    def __init__(self, postgres):
        super().__init__()
        self.postgres = postgres

    def command(self):
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port} user=test\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        return [program("pgbouncer"), "pgbouncer.ini"]


class Redis(Program):
    def command(self):
        return [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
        ]

    def url(self):
        return f"redis://127.0.0.1:{self.port}"


class Mosquitto(Program):
    def command(self):
        settings = f"listener {self.port} 127.0.0.1\nallow_anonymous true\npersistence true\n"
        (self.folder / "mosquitto.conf").write_text(settings + "set_tcp_nodelay true\n")
        return [program("mosquitto"), "-c", "mosquitto.conf"]
