import hashlib
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import httpx
from typer import Argument, Option, echo

from driftnose.datasets.uci import GASES, DatFile, read_dat
from driftnose_service.commands.terminal import fail, load_config, progress_bar

VALUES_A_REQUEST = 100_000
MOST_A_REQUEST = 1_000


def import_files(
    files: Annotated[list[Path], Argument(help="UCI .dat or .dat.gz files, oldest first.")],
    project: Annotated[str, Option(envvar="DRIFTNOSE_PROJECT", help="Created if it is new.")],
    device: Annotated[str, Option(envvar="DRIFTNOSE_DEVICE", help="Which nose.")] = "default",
    url: Annotated[
        str, Option(envvar="DRIFTNOSE_URL", help="The running service.")
    ] = "http://127.0.0.1:8000",
    labels: Annotated[bool, Option(help="Send the labels that the files hold.")] = True,
    gas_names: Annotated[bool, Option(help="Name classes 1 to 6 as the UCI set does.")] = False,
    measured_at: Annotated[
        str | None, Option(help="When they were measured, such as 2008-01-15T12:00Z.")
    ] = None,
) -> None:
    """Post the readings of files to a running service. Importing a file again adds nothing."""
    token = load_config().token
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    path = f"/v1/projects/{quote(project, safe='')}"
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=600) as http:
            for file in files:
                data = read_dat(file)
                rows = _as_readings(data, labels, GASES if gas_names else {}, measured_at)
                size = min(MOST_A_REQUEST, max(1, VALUES_A_REQUEST // data.features.shape[1]))
                _call(http, "PUT", path, {}, file)
                with progress_bar() as progress:
                    task = progress.add_task(file.name, total=len(rows))
                    for start in range(0, len(rows), size):
                        part = rows[start : start + size]
                        body = {"device": device, "readings": part}
                        _call(http, "POST", f"{path}/readings", body, file)
                        progress.advance(task, len(part))
                _call(http, "POST", f"{path}/refresh", {"device": device}, file)
                labelled = sum(row["label"] is not None for row in rows)
                echo(f"{file.name}: {len(rows)} readings, {labelled} with a label")
    except ValueError as error:
        fail(error)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fail(f"no answer from {url} ({error}); is 'driftnose serve' running?")


def _as_readings(
    data: DatFile, labels: bool, names: dict[str, str], measured_at: str | None
) -> list[dict[str, Any]]:
    # Keys come from the values alone: a renamed, unzipped or newly labelled copy is the same file.
    prefix = hashlib.sha256(data.features.tobytes()).hexdigest()[:16]
    return [
        {
            "features": features,
            "key": f"{prefix}-{number}",
            "label": names.get(label, label) if labels and label else None,
            "measured_at": measured_at,
            "metadata": None if amount is None else {"concentration": amount},
        }
        for number, (features, label, amount) in enumerate(
            zip(data.features.tolist(), data.labels.tolist(), data.concentrations, strict=True), 1
        )
    ]


def _call(http: httpx.Client, method: str, path: str, body: dict[str, Any], file: Path) -> None:
    reply = http.request(method, path, json=body)
    if not reply.is_success:
        is_json = reply.headers.get("content-type") == "application/json"
        fail(f"{file}: {reply.json().get('detail') if is_json else reply.reason_phrase}")
