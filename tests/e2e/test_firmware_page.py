import pytest

from tests.pages import assert_shows, blocks, run_shell


@pytest.mark.system
def test_the_page_for_firmware_authors_runs(server, tmp_path):
    (tmp_path / "sniff.c").write_text(*blocks("docs/firmware.md", "c"))
    files, wiring, *_ = blocks("docs/noses.md", "sh")
    calibration = "driftnose import runs --project mq --labels-from folder\n"
    script = "".join([files, wiring, calibration, *blocks("docs/firmware.md", "sh")])
    assert_shows(script, run_shell(script, tmp_path, server.url))
