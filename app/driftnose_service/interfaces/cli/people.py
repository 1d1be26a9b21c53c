"""The `status` and `label` commands."""

from contextlib import suppress
from typing import Annotated, Any, get_args

from pydantic import TypeAdapter
from rich.cells import cell_len, set_cell_size
from typer import Abort, Option, confirm, echo, prompt

from driftnose import DEFAULT_URL
from driftnose.files.cells import decimal_mark, parse_number
from driftnose.readings import fold
from driftnose_service.core.fields import Amount
from driftnose_service.interfaces.cli.connections import client_of
from driftnose_service.interfaces.cli.options import Project, Url
from driftnose_service.interfaces.cli.terminal import printable, say

LEASE_HOURS = 0.5
HELP = "A number, a class's name, /skip, /undo or /quit"


def status(project: Project, url: Url = DEFAULT_URL) -> None:
    """Show each device's health, worst first."""
    from driftnose_service.features.devices.schemas import HealthName

    with client_of(project, url) as client:
        devices = client.call("GET", "/devices")["devices"]
    if not devices:
        return say("No device has posted a reading yet.")
    rows = [["device", "health", "requests", "accuracy", "readings", "last (UTC)", ""]]
    for device in sorted(devices, key=lambda d: get_args(HealthName).index(d["health"])):
        rate, faults = device["accuracy"], [f"{s} is {f}" for s, f in device["faults"].items()]
        cells = (
            *(device["name"], ", ".join(device["concerns"]) or "steady", device["open_requests"]),
            f"{rate['estimate']:.0%} ({rate['low']:.0%} to {rate['high']:.0%})"
            if rate
            else "no audit",
            device["readings"],
            (device["last_reading_at"] or "")[:16].replace("T", " "),
            "; ".join(filter(None, [*faults, device["error"]])),
        )
        rows.append([printable(str(cell)) for cell in cells])
    # Padded here, since rich's tables take seconds for thousands of devices.
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    echo("\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows))


def label(
    project: Project,
    device: Annotated[str | None, Option(help="Which nose.", show_default="all")] = None,
    expert: Annotated[str | None, Option(help="Your name.", show_default="the token's")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Answer requests for labels, one at a time, until none is left."""
    from driftnose.client import ServiceError

    with client_of(project, url) as client:

        def post(path: str, **body: Any) -> Any:
            return client.call("POST", path, body | {"expert": expert}, repeatable=False)

        answered: list[dict[str, Any]] = []
        wanted: dict[str, Any] = {"device": device}
        while claims := post("/claims", hours=LEASE_HOURS, **wanted)["claims"]:
            [claim], wanted = claims, {"device": device}
            reading_id, settings = claim["reading_id"], client.call("GET", "")
            reading = client.call("GET", f"/readings/{reading_id}")
            answer, label = _ask(claim, reading, settings["classes"]), {"reading_id": reading_id}
            gauged = settings["amount_unit"] or (reading["current"] or {}).get("amount")
            if gauged and not answer.startswith("/"):
                try:
                    label["amount"] = _ask_amount(settings["amount_unit"])
                except Abort:
                    answer = "/quit"
            if answer in ("/quit", "/undo"):
                client.call("DELETE", f"/claims/{reading_id}")
                if answer == "/quit":
                    return
                if answered:
                    entry = answered.pop()
                    try:
                        ids = [entry["reading_id"]]
                        post("/withdrawals", reading_ids=ids, label_ids=[entry["id"]])
                        wanted = {"reading_ids": ids}
                    except ServiceError as error:
                        say(f"That cannot be taken back: {error.cause}")
                continue
            if answer == "/skip":
                reply = post("/skips", reading_ids=[reading_id])
            else:
                reply = post("/labels", labels=[label | {"label": answer}])
            answered += reply["labels"]
            for other in reply["overruled"]:
                say(f"This replaces {other['label']}, from {other['expert'] or other['source']}.")
            client.call("POST", "/refresh", {"device": claim["device"]})
    say("Nothing more is needed.")


def _ask_amount(unit: str | None) -> float | None:
    question = f"How much, in {printable(unit)}" if unit else "How much"
    while text := prompt(f"{question} (Enter if unknown)", "", show_default=False).strip():
        if text.lower() == "/quit":
            raise Abort
        with suppress(ValueError):
            number = text.removesuffix(unit or "").strip()
            return TypeAdapter(Amount).validate_python(
                parse_number(number, decimal_mark([number], ""))
            )
        say("Give a number that is not negative, such as 1200 or 0.5.")
    return None


def _ask(claim: dict[str, Any], reading: dict[str, Any], classes: list[str]) -> str:
    say("")
    title = claim["sample"] or f"Reading {claim['reading_id']}"
    say(f"{title} on {claim['device']}, measured {reading['measured_at']}")
    for name, value in (reading["metadata"] or {}).items():
        say(f"  {name}: {value}")
    say(claim["reason"] or "")
    # A class may itself be named by a number, and then that name wins.
    menu = {str(n): name for n, name in enumerate(classes, start=1) if not name.isdecimal()}
    menu = {key: name for key, name in menu.items() if key not in classes}
    say(
        "   ".join(
            [
                *(f"[{key}] {name}" for key, name in menu.items()),
                *(c for c in classes if c not in menu.values()),
            ]
        )
    )
    try:
        while True:
            answer = prompt(HELP).strip()
            answer = menu.get(answer, answer)
            known = [*map(fold, classes), "/skip", "/undo", "/quit"]
            if fold(answer) in known or (answer and confirm(f"Add the class {answer!r}?")):
                return answer.lower() if answer.startswith("/") else answer
    except Abort:
        return "/quit"
