import shutil

import pytest

from tests.pages import blocks, run_shell


@pytest.mark.skipif(not shutil.which("curl"), reason="the walkthrough uses curl")
def test_the_walkthrough_does_what_it_says(server, tmp_path):
    script = "".join(blocks("README.md", "sh", "Walkthrough"))
    output = run_shell(script, tmp_path, server.url)
    shown = [line[5:] for line in script.splitlines() if line.startswith("# => ")]
    assert len(shown) >= 3
    assert '"detail"' not in output
    for expected in shown:
        for part in expected.split("…"):
            assert part in output
            output = output[output.index(part) :]
