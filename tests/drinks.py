"""Calibrate on one day of the drinks traces, and label 14 of the last day's.

python -m tests.drinks FOLDER        prints the accuracy on the rest of that day
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

from driftnose.client import Client
from tests.server import Server

LAST_DAY, LABELS = "2016-08-06", 14


def later_day(url, folder, calibration, extractor, seed=0):
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    np.random.default_rng(seed).shuffle(rows)
    with Client(f"{calibration}-{extractor}-{seed}", url=url) as client:
        client.configure(extractor=extractor)
        truth = {}
        for day in (calibration, LAST_DAY):
            own = [row for row in rows if row["day"] == day]
            traces = [
                {
                    "samples": np.loadtxt(folder / row["file"], comments="*").T,
                    "label": row["label"] if day == calibration else None,
                    "measured_at": f"{day}T12:00Z",
                }
                for row in own
            ]
            stored = client.post_many("traces", traces)
            truth = {reply["id"]: row["label"] for reply, row in zip(stored, own, strict=True)}
            client.refresh()
        for _ in range(LABELS):
            query = {"kind": "learn", "limit": 1, "all": True}
            asked = client.call("GET", "/label-requests", query=query)["requests"][0]["reading_id"]
            client.label({asked: truth.pop(asked)})
            client.refresh()
        said = {i: client.call("GET", f"/readings/{i}")["current"]["label"] for i in truth}
    return 100 * np.mean([said[i] == truth[i] for i in truth])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        for first in ("2016-07-28", "2016-05-18"):
            for name in ("steady", "transient"):
                scores = [
                    later_day(server.url, Path(sys.argv[1]), first, name, s) for s in range(3)
                ]
                print(first, name, *(f"{score:.1f}" for score in scores))
