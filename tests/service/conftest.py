from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from driftnose_service.core.config import Config
from driftnose_service.core.service import Service
from driftnose_service.interfaces.application import create_app
from tests.api import PAPER, Project
from tests.simulated import gases
from tests.working import work_off


class Clock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.now = datetime(2026, 6, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)

    def ago(self, **time):
        return (self.now - timedelta(**time)).isoformat()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def start(database_url, clock):
    """Starts the service on the test's database. Its refreshes run in this process."""
    clients = []

    def start(database=database_url, **config):
        service = Service(Config(database=database, **config), clock)
        service.database.migrate()

        def work():
            while work_off(service):
                pass

        service.wake_worker = work
        clients.append(TestClient(create_app(service), base_url="http://localhost").__enter__())
        return clients[-1]

    yield start
    for client in clients:
        client.__exit__(None, None, None)


@pytest.fixture
def http(start):
    return start()


@pytest.fixture
def service(http):
    return http.app.state.service


@pytest.fixture
def lab(http):
    """An empty project with default settings."""
    return Project(http)


@pytest.fixture
def drifted(http):
    """A calibrated project with a drifted pool, for which AL-DC has planned 20 requests."""
    project = Project(http, "drifted", **PAPER)
    project.calibrate(*gases(12))
    project.add(*gases(20, drift=2.5, seed=1))
    project.refresh()
    return project
