"""Change the extractor of a project of simulated traces, while a device goes on posting.

python -m benchmarks.extractor TRACES [--cluster]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import milliseconds, service
from driftnose.simulation import SimulatedNose
from tests.api import Project

A_REQUEST = 500


def main(count, cluster):
    nose = SimulatedNose(8)
    traces = [{"samples": nose.sniff().samples.tolist(), "rate_hz": 1} for _ in range(A_REQUEST)]
    with service(cluster) as server, ThreadPoolExecutor(1) as pool:
        server.http.timeout, lab, waits = None, Project(server.http), []
        for _ in range(count // A_REQUEST):
            lab.post("/traces", traces=traces)
        change = pool.submit(milliseconds, lambda: lab.put("", extractor="steady"))
        while not change.done():
            waits.append(milliseconds(lambda: lab.post("/traces", traces=traces[:1])))
            time.sleep(0.1)
    seconds = change.result() / 1000
    print(f"{count:,} traces: {seconds:.1f} s; a post waited at most {max(waits):.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]), "--cluster" in sys.argv)
