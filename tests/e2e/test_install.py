"""Installed outside the checkout and without torch, driftnose runs the same loop."""

import subprocess
import sys

import pytest

from tests.api import Project
from tests.conftest import ROOT
from tests.server import Server
from tests.simulated import gases

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves(venv, tmp_path, source):
    def pip(*arguments):
        subprocess.run([venv / "pip", "--quiet", *arguments], cwd=tmp_path, check=True)

    pip("uninstall", "--yes", "driftnose")
    if source == "wheel":
        pip("wheel", "--no-deps", ROOT)
        pip("install", "--no-compile", *tmp_path.glob("*.whl"))
    else:
        pip("install", "--no-compile", f"git+{ROOT.as_uri()}")

    with Server(tmp_path, command=[venv / "driftnose", "serve"]) as server:
        lab = Project(server.http)
        lab.calibrate(*gases(12))
        lab.add(*gases(20, drift=2.5))
        lab.answer(9)
        assert lab.accuracy(*gases(10, drift=2.5, seed=1)) == 1
        assert "pip install torch" in lab.put("", 422, adaptation="wdlfr")["detail"]
    assert (tmp_path / "driftnose.db").exists()
