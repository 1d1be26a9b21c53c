import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from driftnose.datasets.batches import read_folder
from tests.programs import Postgres

ROOT = Path(__file__).parents[1]

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Test processes run side by side, and BLAS threads would fight over the cores."""
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data_folder():
    folder = ROOT / os.environ.get("DRIFTNOSE_TEST_DATA", "../shared/data")
    if not (folder / "uci-drift").is_dir():
        message = f"no real data in {folder}; set DRIFTNOSE_TEST_DATA (see docs/development.md)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return folder


@pytest.fixture(scope="session")
def uci_files(data_folder):
    """{batch number: path}"""
    return {n: next((data_folder / "uci-drift").glob(f"batch{n}.dat*")) for n in range(1, 11)}


@pytest.fixture(scope="session")
def uci(data_folder):
    """{batch number: (features, labels)}, in file order."""
    batches = read_folder(data_folder / "uci-drift").batches
    return {int(batch.name): (batch.features, batch.labels) for batch in batches}


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.system)])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgres").new_database()
