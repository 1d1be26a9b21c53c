import csv
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from driftnose.client import Client
from driftnose_service.interfaces.cli.main import app
from tests.api import Project
from tests.drinks import later_day
from tests.firmware import compiled
from tests.pages import assert_shows, blocks, run_shell


@pytest.fixture
def run(server):
    def run(*arguments, typed=None):
        return CliRunner().invoke(app, [*map(str, arguments), "--url", server.url], input=typed)

    return run


def test_every_bosch_log_imports_or_is_refused_with_its_cause(run, data_folder):
    outcomes = [
        run("import", path, "--project", f"bosch{n}").output
        for n, path in enumerate(sorted(data_folder.glob("bme688/*.bmerawdata")))
    ]
    expected = [
        "6 readings, 0 with",
        "is empty",
        "no complete scan",
        "10 readings, 8 with",
        "6 readings",
    ]
    assert [part in output for part, output in zip(expected, outcomes, strict=True)] == [True] * 5
    mixed = run("import", data_folder / "bme688", "--project", "bosch0")
    assert (mixed.exit_code, mixed.stderr.count("Error:")) == (1, 3)
    assert "heater profiles are not the project's" in mixed.stderr


def test_serial_logs_import_as_traces_with_context(run, server, data_folder):
    result = run(
        "import", data_folder / "serial-logs", "--project", "serial", "--labels-from", "name"
    )
    assert result.exit_code == 0, result.output
    readings = Project(server.http, "serial").readings()
    assert [(r["label"], len(r["features"])) for r in readings] == [("cloves", 64)] * 2 + [
        ("lemon", 64)
    ] * 2
    assert list(readings[0]["context"]) == ["Temperature", "Pressure", "Humidity", "Altitude"]


def test_a_manifest_brings_its_traces_once(run, server, data_folder):
    manifest = data_folder / "drinks-traces/labels.csv"
    for path in (manifest, manifest.parent / "2016-05-18"):
        assert run("import", path, "--project", "drinks", "--extractor", "steady").exit_code == 0
    rows = Project(server.http, "drinks").get("/predictions", limit=1000)["predictions"]
    listed = [
        (row["label"], row["day"]) for row in csv.DictReader(manifest.read_text().splitlines())
    ]
    assert [(row["label"], row["measured_at"][:4]) for row in rows] == [
        (label, day[:4]) for label, day in listed
    ]


def test_fourteen_labels_carry_the_drinks_to_a_later_day(server, data_folder):
    """One drink is 14 points, so a single run says little."""
    scores = [
        later_day(server.url, data_folder / "drinks-traces", calibration, "steady", seed)
        for calibration in ("2016-07-28", "2016-05-18")
        for seed in range(3)
    ]
    assert np.mean(scores) >= 63


@pytest.mark.system
def test_the_compiled_header_agrees_with_the_service(server, uci, tmp_path):
    lab = Project(server.http, "header")
    lab.calibrate(*uci[1])
    lab.add(*(part[::4] for part in uci[6]))
    lab.answer(10)
    header = server.http.get(f"{lab.path}/devices/default/model.h").text
    features = np.concatenate([x for x, _ in uci.values()])
    served = [
        answer["label"] for part in np.array_split(features, 3) for answer in lab.predict(part)
    ]
    agreement = np.mean(np.array(compiled(header, tmp_path)(features)[0]) == served)
    constants = 4 * sum(map(int, re.findall(r"const driftnose_real \w+\[(\d+)\]", header)))
    print(f"{agreement:.3%} of {len(served)} agree; {constants} bytes of constants")
    assert (agreement >= 0.999, 0 < constants < 16_000, "typedef float" in header) == (True,) * 3


def test_status_and_label_serve_a_terminal(run, server):
    with Client("terminal", "nose\N{NO-BREAK SPACE}[red]1", url=server.url) as client:
        client.configure()
        ids = [client.post([n, 9.0 - n], metadata={"note": "\x1b[2J"})["id"] for n in (1.0, 8.0)]
        client.refresh()
        assert re.search(
            r"\[red\]1 +needs labels +2", run("status", "--project", "terminal").stdout
        )
        result = run("label", "--project", "terminal", typed="ethanl\ny\n/undo\nethanol\ny\n2\n")
        assert result.stdout.endswith("Nothing more is needed.\n")
        assert "\x1b" not in result.stdout
        assert [client.call("GET", f"/readings/{i}")["label"] for i in ids] == ["ethanol"] * 2


@pytest.mark.system
def test_the_page_for_owners_of_real_noses_runs(server, data_folder, tmp_path):
    for suffix in (".bmerawdata", ".bmelabelinfo"):
        source = next(data_folder.glob(f"bme688/2024_09_01*{suffix}"))
        (tmp_path / f"board{suffix}").write_bytes(source.read_bytes())
    script = "".join(blocks("docs/noses.md", "sh"))
    assert_shows(script, run_shell(script, tmp_path, server.url))


def test_a_new_unit_measures_after_a_few_reference_samples(server, tmp_path):
    script = "".join(blocks("docs/amounts.md", "sh"))
    assert_shows(script, output := run_shell(script, tmp_path, server.url))
    assert 68 < float(re.findall(r"([\d.]+) ppm", output)[-1]) < 92
