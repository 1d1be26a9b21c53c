import subprocess
import sys
from pathlib import Path

import pytest

from tests.api import Project
from tests.server import Server
from tests.simulated import gases

pytestmark = pytest.mark.system

# Most calls go to a project that has readings and a model, so that they get past the 404.
CONFIG = """
[parameters]
"path.project" = "lab"
"path.device" = "default"

[[operations]]
include-name-regex = "^DELETE /v1/projects/.project.(/devices/.device.)?$"
parameters = { "path.project" = "doomed", "path.device" = "default" }

[[operations]]
include-name = "PUT /v1/projects/{project}"
parameters = { "path.project" = "changing" }
"""


def test_no_request_that_the_spec_suggests_gives_a_5xx(database_url, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path, database=database_url, token="secret") as server:
        for name in ("lab", "doomed"):
            lab = Project(server.http, name)
            lab.calibrate(*gases(8, dimension=4))
            lab.add(*gases(8, drift=2, dimension=4), sample="V-0042")
        options = ["--checks=not_a_server_error", "--seed=0", "--max-examples=15"]
        options += ["--phases=examples,fuzzing", "--suppress-health-check=all"]
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--header=Authorization: Bearer secret", *options]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-8000:]
