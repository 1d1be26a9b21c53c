import shutil

import pytest

from tests.pages import assert_shows, blocks, run_shell


@pytest.mark.skipif(not shutil.which("curl"), reason="the walkthrough uses curl")
def test_the_walkthrough_does_what_it_says(server, tmp_path):
    script = "".join(blocks("README.md", "sh", "Walkthrough"))
    assert_shows(script, run_shell(script, tmp_path, server.url))
