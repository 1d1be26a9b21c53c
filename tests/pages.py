"""Run the examples of a Markdown page."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT
from tests.server import environment


def blocks(page, language, section=""):
    text = (ROOT / page).read_text()
    if section:
        text = text.split(f"## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_shell(script, folder, url):
    """Runs it against the server at `url`, with this environment's commands on the PATH."""
    env = environment(url=url)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", url)]
    return subprocess.check_output(command, cwd=folder, env=env, text=True, timeout=120)


def assert_shows(script, output):
    """Each `# => ` line of the script is in the output, in order. `…` stands for anything."""
    shown = [line[5:] for line in script.splitlines() if line.startswith("# => ")]
    assert len(shown) >= 3
    assert '"detail"' not in output, output
    for part in (part for line in shown for part in line.split("…")):
        assert part in output
        output = output[output.index(part) :]
