"""500 devices post a reading each every 10 seconds, on default settings.

python -m benchmarks.fleet data/uci-drift [--cluster] [--minutes 10]
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np

from benchmarks.common import milliseconds, parser_of, service, uci
from tests.api import Project

DEVICES, PERIOD_SECONDS = 500, 10


def main(folder, cluster, minutes):
    data, rng = uci(folder), np.random.default_rng(0)
    features, labels = data[2]
    with service(cluster) as server, ThreadPoolExecutor(16) as pool:
        lab = Project(server.http)
        lab.calibrate(*data[1])

        def post(device, row):
            return milliseconds(lambda: lab.add(features[[row]], labels[[row]], device=device))

        posts, peak, waited, began, started = [], 0, 0, datetime.now(UTC), time.monotonic()
        for turn in range(int(minutes * 60 / PERIOD_SECONDS) * DEVICES):
            time.sleep(max(0, started + turn * PERIOD_SECONDS / DEVICES - time.monotonic()))
            posts.append(pool.submit(post, f"nose {turn % DEVICES}", rng.integers(len(labels))))
            if turn % (DEVICES // 2) == DEVICES // 2 - 1:
                peak, devices = max(peak, server.megabytes()), lab.get("/devices")["devices"][1:]
                last = [
                    datetime.fromisoformat(d["refreshed_at"] or began.isoformat()) for d in devices
                ]
                waited = max(waited, (datetime.now(UTC) - min(last)).total_seconds())
        errors = Counter(repr(done.exception())[:200] for done in posts if done.exception())
        errors.update(server.complaints())  # among them, every refresh that failed
        stored = sum(device["readings"] for device in lab.get("/devices")["devices"][1:])
        for cause, count in errors.items():
            print(f"{count} times: {cause}")
        times = [done.result() for done in posts if not done.exception()]
        print(
            f"{len(posts):,} posts, {stored:,} stored, {errors.total()} errors; median "
            f"{np.median(times):.0f} ms, p99 {np.quantile(times, 0.99):.0f} ms; no device went "
            f"over {waited:.0f} s without a refresh; peak {peak:.0f} MB; "
            f"database {server.stored_bytes() / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    main(**vars(parser.parse_args()))
