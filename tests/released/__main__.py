"""Make this version's fixture. It holds every kind of model, and of record."""

import gzip
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from driftnose.simulation import SimulatedNose
from driftnose_service.jobs.backup import back_up
from driftnose_service.storage.database import Database
from tests.api import Project
from tests.released import FOLDER
from tests.server import Server
from tests.simulated import gases

PROJECTS = {
    "auto": {},
    "elm": {"strategy": "al-dc-er", "classifier": "elm"},
    "svm": {"classifier": "svm"},
    "wdlfr": {"adaptation": "wdlfr"},
}


def fill(lab):
    nose = SimulatedNose(3)

    def post(count, labelled):
        runs = [nose.sniff() for _ in range(count)]
        traces = [
            {
                "samples": run.samples[::4].round(2).tolist(),
                "rate_hz": 0.25,
                "metadata": run.metadata,
            }
            | ({"label": run.gas} if labelled else {})
            for run in runs
        ]
        stored = lab.post("/traces", traces=traces)["readings"]
        lab.truth |= {reply["id"]: run.gas for reply, run in zip(stored, runs, strict=True)}
        lab.refresh()

    post(24, labelled=True)
    nose.age(days=200)
    post(20, labelled=False)
    lab.answer(1)
    lab.post("/classes/merge", name="acetone", into="propanone")
    lab.post("/exclusions", reading_ids=[min(lab.truth)])
    lab.post("/claims", reading_ids=lab.asked(all=True, limit=1))
    lab.refresh()
    return answers_of(lab)


def fill_monitor(lab):
    """Amounts, an episode and a rollback."""
    features, labels = gases(20, names=("air", "ethanol"))
    readings = [
        {"features": row, "label": label, "amount": row[0] / 10 if label == "ethanol" else None}
        for row, label in zip(features.tolist(), labels.tolist(), strict=True)
    ]
    lab.post("/readings", readings=readings)
    lab.refresh()
    for seed, name in enumerate(("air", "ethanol", "air"), 1):
        lab.add(*gases(6, names=[name], seed=seed))
        lab.refresh()
    lab.post("/devices/default/rollback")
    lab.refresh()
    return answers_of(lab) | {"episodes": lab.get("/episodes")["episodes"]}


def answers_of(lab):
    return {"readings": lab.readings(), "versions": lab.get("/versions")["versions"]}


if __name__ == "__main__":
    name = version("driftnose")
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        answers = {p: fill(Project(server.http, p, **settings)) for p, settings in PROJECTS.items()}
        monitor = fill_monitor(Project(server.http, "monitor", background_class="air"))
        token = server.http.post("/v1/tokens", json={"name": "fixture", "role": "admin"}).json()[
            "token"
        ]
        back_up(Database(f"{scratch}/driftnose.db"), copy := Path(scratch, "copy.db"))
        expected = json.dumps({"token": token, "projects": answers, "monitor": monitor}).encode()
        for suffix, content in (("db", copy.read_bytes()), ("json", expected)):
            with (FOLDER / f"{name}.{suffix}.gz").open("xb") as file:
                file.write(gzip.compress(content, mtime=0))
