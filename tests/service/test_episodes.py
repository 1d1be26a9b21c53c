import json

import numpy as np
import pytest

from driftnose_service.features.episodes import alarms
from driftnose_service.jobs import webhook
from tests.api import Project
from tests.day import Day
from tests.monitor import Monitor


class Kitchen(Project):
    """Posts a script, one reading a letter: . is air, m methane, p propane, ? an unknown gas."""

    def __init__(self, http, clock):
        super().__init__(http, background_class="Air")
        self.nose, self.clock = Monitor(1, ("methane", "propane")), clock
        self.calibrate(*self.nose.calibration())

    def smell(self, script, ago=None):
        def row(sign):
            gas = self.nose.smell([0 if sign == "." else 100], int(sign == "p"))[0]
            return (gas * np.geomspace(0.2, 5, len(gas)) if sign == "?" else gas).tolist()

        self.clock.advance(seconds=len(script))
        first = self.clock().timestamp() - (ago or len(script))
        rows = [{"features": row(s), "measured_at": first + n} for n, s in enumerate(script)]
        return [reading["id"] for reading in self.post("/readings", readings=rows)["readings"]]

    def episodes(self):
        found = self.get("/episodes")["episodes"]
        return [(one["label"], one["readings"], one["end"] is not None) for one in found]

    def alarms(self):
        events, sent = [], []
        while due := self.http.post("/v1/alarms", json={"sent": sent}).json()["alarms"]:
            sent = [alarm["id"] for alarm in due]
            events += [alarm["message"]["event"] for alarm in due]
        return events


@pytest.fixture
def kitchen(start, clock):
    return Kitchen(start(episode_webhook_url="http://localhost/", webhook_secret="shared"), clock)


@pytest.mark.parametrize("size", [1, 40])
def test_strays_neither_open_nor_split_an_episode(kitchen, size):
    script = "...mm...mmmm..mpmm.....ppp"
    for first in range(0, len(script), size):
        kitchen.smell(script[first : first + size])
    assert kitchen.episodes() == [("methane", 10, True), ("propane", 3, False)]
    assert kitchen.alarms() == ["start", "end", "start"]


def test_an_episode_outlasts_a_restart_and_a_backlog(kitchen, start):
    kitchen.smell("..mm")
    kitchen.http = start()
    kitchen.smell("mm")
    kitchen.smell("...pppp...ppp", ago=7200)
    kitchen.smell("mm...")
    assert kitchen.episodes() == [("methane", 6, True), ("propane", 4, True), ("propane", 3, True)]
    assert kitchen.alarms() == ["start", "end"]


def test_a_late_episode_is_raised_only_if_it_still_lasts(kitchen):
    kitchen.clock.advance(hours=3)
    kitchen.smell("..mmm...ppp", ago=3700)
    assert kitchen.alarms() == []
    kitchen.smell("p", ago=1800)
    assert kitchen.alarms() == ["start"]


def test_an_alarm_goes_to_one_sender_and_is_retried_in_order(kitchen, clock, monkeypatch):
    service, bodies, replies = kitchen.http.app.state.service, [], iter([False, True, True])
    monkeypatch.setattr(webhook, "_post", lambda _, body, __: bodies.append(body) or next(replies))
    kitchen.smell("mmm...")
    for _ in range(2):
        webhook.deliver_alarms(service, "", "shared")
        assert alarms.take(service, "webhook") == []
        clock.advance(seconds=11)
    [episode] = kitchen.get("/episodes")["episodes"]
    assert [json.loads(body)["event"] for body in bodies] == ["start", "start", "end"]
    assert json.loads(bodies[-1]) == episode | {"event": "end"}


def test_an_unknown_gas_is_asked_about_once_and_one_answer_labels_it(kitchen):
    ids = kitchen.smell("." * 20 + "?" * 30 + "." * 5)
    kitchen.refresh()
    [episode], [request] = (
        kitchen.get("/episodes")["episodes"],
        [
            r
            for r in kitchen.get("/label-requests", all=True)["requests"]
            if r["reading_id"] in ids[20:50]
        ],
    )
    assert (episode["unfamiliar"], request["episode_id"]) == (True, episode["id"])
    assert set(kitchen.label([request["reading_id"]], "smoke")["also_reached"]) <= set(ids[20:50])
    kitchen.refresh()
    assert not set(kitchen.asked(all=True)) & set(ids[20:50])
    kitchen.smell("????")
    assert kitchen.episodes() == [("smoke", 30, True), ("smoke", 4, False)]
    kitchen.post("/withdrawals", reading_ids=[request["reading_id"]])
    assert kitchen.get("/classes")["classes"][-1]["labelled_readings"] == 0


def test_a_row_of_different_samples_shares_no_label(kitchen):
    ids = kitchen.smell("mmppmmppmmpp...")
    kitchen.post("/labels", labels=[{"reading_id": ids[0], "label": "methane"}])
    labels = [kitchen.get(f"/readings/{reading}")["label"] for reading in ids]
    assert [labels[n] for n in (2, 3, 6, 7, 10, 11)] == [None] * 6


def test_audits_meet_episodes_and_are_weighed_back(kitchen):
    kitchen.put("", audit_every=50)
    kitchen.smell(("." * 190 + "m" * 10) * 5 + "." * 600)
    audits = kitchen.get("/label-requests", kind="audit")["requests"]
    inside = [request["reading_id"] for request in audits if request["episode_id"]]
    assert (len(inside), len(audits)) == (5, 10)
    kitchen.label(inside[1:], "methane")
    kitchen.label([r["reading_id"] for r in audits if r["reading_id"] not in inside[1:]], "air")
    device = kitchen.device()
    assert device["missed_events"]["estimate"] == 0
    assert device["false_alarms"]["estimate"] == pytest.approx(10 / 1680, rel=0.5)  # not 1 in 6


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_simulated_shift_has_one_episode_for_each_exposure(lab, clock):
    found = Day(seed=4, seconds=5400, exposures=5).play(lab, clock())
    assert (found["right"], found["false"], found["leak"] < 30) == (5, 0, True)


def test_stragglers_give_no_all_clear_and_a_backlogs_alarm_gets_one(kitchen):
    kitchen.smell("..mmmm")
    kitchen.smell("...", ago=30)
    assert kitchen.alarms() == ["start"]
    kitchen.smell("...")
    kitchen.smell("..ppp", ago=600)
    kitchen.smell(".")
    assert kitchen.alarms() == ["end", "start", "end"]


def test_the_peak_lies_on_the_plateau_while_sensors_move_at_their_own_pace(kitchen):
    t, pace = np.arange(200)[:, None], np.geomspace(3, 30, kitchen.nose.sensors)
    shape = -np.expm1(-t.clip(0, 120) / pace) * np.exp(-(t - 120).clip(0) / pace)
    air, gas = kitchen.nose.air(50).mean(0), kitchen.nose.smell([100] * 50).mean(0)
    ids = kitchen.add(air + (gas - air) * shape, ["methane"] * 200)
    assert 90 < ids.index(kitchen.get("/episodes")["episodes"][0]["peak_reading"]) <= 121
