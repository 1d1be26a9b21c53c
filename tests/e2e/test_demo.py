import itertools

import numpy as np
import pytest

from driftnose.loop import Loop
from driftnose_service.interfaces.demo import sources
from tests.api import Project
from tests.server import COMMAND, Server, eventually, free_port


@pytest.mark.parametrize("real", [False, True])
def test_it_posts_through_the_api_and_leaves_the_real_database_alone(tmp_path, request, real):
    data = ["--data", request.getfixturevalue("data_folder") / "uci-drift"] if real else []
    command = [*COMMAND, "demo", "--port", str(port := free_port()), *data]
    with Server(tmp_path, command, port=port, database=tmp_path / "real.db") as demo:
        assert "no project yet" not in demo.http.get("/").text
        page = eventually(lambda: "<dt>frozen" in (text := demo.http.get("/").text) and text)
        assert ("simulated data" in page) != real
        assert len(Project(demo.http, "demo").get("/devices")["devices"]) == (1 if real else 3)
    assert (demo.process.returncode, list(tmp_path.iterdir())) == (0, [])


def test_the_story_holds():
    """The frozen model decays, the new gas needs a few answers, and they bring the recovery."""
    calibration, *seconds = (
        second.posts[0] for second in itertools.islice(sources.simulated(), 70)
    )
    ours, frozen, truth, hits, answers = Loop(), Loop(), calibration.truth, [], 0
    for loop in (ours, frozen):
        loop.add(calibration.features, truth)
    for second, post in enumerate(seconds, start=1):
        hits.append([np.mean(loop.predict(post.features) == post.truth) for loop in (ours, frozen)])
        ours.add(post.features)
        truth = truth + post.truth
        while second == 55 and answers < 12 and len(asked := ours.ask(needed_only=True)):
            ours.teach(asked, [truth[asked[0]]])
            answers += 1
    ageing, new_gas, recovered = (np.mean(hits[n : n + 8], 0) for n in (20, 45, 60))
    assert ageing[0] > 0.95 > 0.85 > ageing[1]
    assert new_gas[0] < 0.85
    assert recovered[0] > 0.95 > 0.6 > recovered[1]
