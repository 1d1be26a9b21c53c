"""Time `POST /refresh` beside one scikit-learn logistic regression on 2,000 readings.

The device is calibrated on batch 1 and has since posted 2,000 readings of batch 7, so its memory is
full. Each refresh is followed by a run of the yardstick, since a machine's speed varies.

python -m benchmarks.refresh data/uci-drift [--cluster]
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.common import milliseconds, parser_of, service, uci
from tests.api import Project

HISTORY, LABELS, EXCLUDED = 2000, 30, 100_000
STEADY = {1: 123, 5: 90, 50: 8}  # {readings before a refresh: refreshes}


def main(folder, cluster, excluded):
    data = uci(folder)
    features, labels = data[7]
    scaled, coming = scale(np.arcsinh(features[:HISTORY])), iter(range(len(labels)))

    def yardstick():
        LogisticRegression(max_iter=1000).fit(scaled, labels[:HISTORY])

    def post(count):
        rows = [next(coming) for _ in range(count)]
        lab.add(features[rows], labels[rows])

    def label():
        lab.label(lab.asked(kind="learn", limit=1, all=True))

    def report(name, change, rounds):
        times, versions = [], set()
        for _ in range(rounds):
            change()
            refresh = milliseconds(lambda: versions.add(lab.refresh()["model_version"]))
            times.append((refresh, milliseconds(yardstick)))
        ours, theirs = np.mean(times, 0)
        print(
            f"{name}: a mean of {ours:.0f} ms, {ours / theirs:.2f} x the yardstick "
            f"({theirs:.0f} ms); {len(versions)} versions in {rounds} refreshes",
            flush=True,
        )

    idle = {"label_delay_seconds": 3600, "refresh_interval_seconds": 3600}
    with service(cluster, **idle) as server, threadpool_limits(1):
        lab = Project(server.http)
        lab.calibrate(*data[1])
        for _ in range(HISTORY // 250):
            post(250)
            lab.refresh()
        report("after a label", label, LABELS)
        for count, rounds in STEADY.items():
            report(f"after {count} new", lambda count=count: post(count), rounds)
        if excluded:
            for _ in range(excluded // 1000):
                ids = lab.add(features[:1000], labels[:1000], measured_at="2020-01-02T00:00:00Z")
            lab.post("/exclusions", start="2020-01-01T00:00:00Z", end="2020-01-03T00:00:00Z")
            assert lab.get(f"/readings/{ids[0]}")["excluded"]
            lab.refresh()
            report(f"after a label, behind {excluded:,} excluded readings", label, LABELS // 2)
        assert not server.complaints()


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("--excluded", type=int, default=EXCLUDED, metavar="READINGS")
    main(**vars(parser.parse_args()))
