"""Pages in states that the browser's tests do not reach."""

import re

import pytest

from driftnose_service.interfaces.console import browsing
from driftnose_service.storage.tables import VersionTable
from tests.api import PAPER, Project
from tests.simulated import gases


def page(http, path, status=200, **query):
    reply = http.get(path, params=query, headers={"Accept": "text/html"})
    assert (reply.status_code, reply.headers["content-type"][:9]) == (status, "text/html"), (
        reply.text
    )
    return reply.text


@pytest.mark.parametrize("rows", [[[0.0]], [[1e300, -1e300], [0, 0], [1e-300, 5]]])
@pytest.mark.parametrize("labelled", [False, True])
def test_every_page_copes_with_few_and_odd_readings(lab, rows, labelled):
    lab.add(rows, "abc"[: len(rows)], labelled)
    for _ in range(2):
        for path in (
            "",
            "/files",
            "/label",
            "/label/1",
            "/readings",
            "/readings/1",
            "/devices/default",
            "/devices/default/calibration",
            "/episodes",
            "/exclusions",
        ):
            assert "nan" not in page(lab.http, f"/projects/lab{path}")
        lab.refresh()


def test_errors_are_pages_that_name_the_cause(lab):
    assert "no reading 7" in page(lab.http, "/projects/lab/readings/7", 404)
    assert "Show: Input should be" in page(lab.http, "/projects/lab/readings", 422, show="x")
    assert "Not found" in page(lab.http, "/nowhere", 404)


def test_the_start_page_puts_the_worst_first_and_pages(lab, clock):
    lab.add(*gases(1), device="quiet one")
    clock.advance(days=2)
    for number in range(60):
        lab.add([[1.0] * 8], "a", device=f"nose {number}")
    first = page(lab.http, "/")
    assert first.index("quiet one") < first.index("nose 0")
    assert "nose 59" not in first
    assert "nose 59" in page(lab.http, "/", page=2)
    silent = page(lab.http, "/", health="silent")
    assert ("quiet one" in silent, "nose 0" in silent) == (True, False)


def test_an_audit_hides_the_guess_until_it_is_answered(http):
    lab = Project(http, audit_every=5)
    lab.calibrate(*gases(10))
    ids = lab.add(*gases(5, seed=1))
    audit = lab.asked(kind="audit")[0]
    plain = next(i for i in ids if i not in lab.asked(kind="audit"))
    for path in ("label", "readings"):
        assert "\N{NARROW NO-BREAK SPACE}%" in page(http, f"/projects/lab/{path}/{plain}")
        assert "\N{NARROW NO-BREAK SPACE}%" not in page(http, f"/projects/lab/{path}/{audit}")
    lab.label([audit])
    assert "of its last 1 audit" in page(http, "/projects/lab/devices/default")


def test_filters_combine_and_a_long_search_goes_on_page_by_page(lab, monkeypatch):
    def found(**query):
        text = page(lab.http, "/projects/lab/readings", **query)
        return [i for i in lab.truth if f'/readings/{i}"' in text], "Older readings" in text

    monkeypatch.setattr(browsing, "CHUNK", 4)
    lab.calibrate(*gases(10))
    ids = lab.add(*gases(3, seed=1), sample="V-1")
    lab.label(ids[:1], "toluene")
    lab.post("/skips", reading_ids=ids[1:2])
    lab.refresh()
    assert (
        found(show="suspect")
        == found(sample="V-1", label="Toluene", device="default")
        == (ids[:1], False)
    )
    assert found(show="unlabelled", label="") == (ids[1:], False)
    assert len(found(show="labelled")[0]) == 31
    monkeypatch.setattr(browsing, "SEARCHED", 5)
    assert found(show="skipped") == ([], True)
    assert found(show="skipped", before=ids[-5])[0] == ids[1:2]


def test_readings_are_found_by_time_and_by_exclusion(lab, monkeypatch):
    def found(**query):
        text = page(lab.http, "/projects/lab/readings", **query)
        return [int(i) for i in re.findall(r'/readings/(\d+)"', text)]

    monkeypatch.setattr(browsing, "CHUNK", 2)
    late, early, middle = (
        lab.add(*gases(1), measured_at=f"2020-03-0{day}T12:00:00.5Z")[::-1] for day in (3, 1, 2)
    )
    assert found(since="2020-03-02") == late + middle
    assert found(until="2020-03-02") == found(until="2020-03-02T12:00") == middle + early
    assert found(until="2020-03-02", before=middle[1]) == middle[2:] + early
    for _ in range(2):
        lab.post("/exclusions", start="2020-03-02T00:00:00Z", end="2020-03-03T00:00:00Z")
        lab.post("/exclusions", reading_ids=[middle[0], early[0]])
    assert len(lab.get("/exclusions")["exclusions"]) == 3
    assert found(show="excluded") == [*middle, early[0]]
    assert found(show="not excluded") == early[1:] + late


def test_a_search_agrees_with_its_counts(http):
    for name in ("reps", "reps2"):
        Project(http, name).add(*gases(1))
    assert "all 2" in page(http, "/", search="rep")
    exact = page(http, "/", search="reps")
    assert ("all 1" in exact, "reps2" in exact) == (True, False)


def test_a_card_counts_its_own_devices_requests(http):
    lab = Project(http, **PAPER)
    for device in ("a", "b"):
        lab.calibrate(*gases(12), device=device)
        ids = lab.add(*gases(20, drift=2.5, seed=1), device=device)
        lab.refresh(device)
    card = page(http, f"/projects/lab/label/{ids[0]}", device="b")
    assert f">{len(lab.asked(device='b'))} more waiting" in card


def test_a_device_says_that_it_drifted_although_labels_kept_up(lab):
    lab.calibrate(*gases(40))
    assert "No drift or fault" in page(lab.http, "/projects/lab/devices/default")
    lab.calibrate(*gases(40, drift=4, seed=1))
    assert "Its readings have drifted" in page(lab.http, "/projects/lab/devices/default")


def test_an_old_lease_neither_renews_nor_ends_a_colleagues(lab, clock):
    ids = lab.add(*gases(1))[:1]
    [mine] = lab.post("/claims", reading_ids=ids, hours=0.5)["claims"]
    clock.advance(hours=1)
    theirs = lab.post("/claims", reading_ids=ids)["claims"]
    lab.post("/claims", 409, reading_ids=ids, renews=mine["claimed_at"])
    lab.call("DELETE", f"/claims/{ids[0]}", 204, params={"claimed_at": mine["claimed_at"]})
    assert lab.get("/claims")["claims"] == theirs


@pytest.mark.parametrize("target", ["//example.test", "/\\example.test", "javascript:x", "/\t/x"])
def test_signing_in_leads_only_to_this_service(http, target):
    assert 'data-then="/"' in page(http, "/signin", next=target)


def test_an_experts_check_is_refused_if_the_import_would_be(lab):
    made = lab.http.post("/v1/tokens", json={"name": "root", "role": "admin"}).json()
    lab.http.headers["Authorization"] = f"Bearer {made['token']}"
    made = lab.http.post("/v1/tokens", json={"name": "bench", "role": "expert"}).json()
    lab.http.headers["Authorization"] = f"Bearer {made['token']}"
    assert "an admin has to make it" in page(lab.http, "/projects/lab/files")
    refusal = lab.upload({"a.csv": "label,a,b\nair,1,2\n"}, 403, dry_run=True)
    assert "needs an admin" in refusal["cause"]


def test_serving_a_refused_version_needs_a_confirmation(lab):
    lab.calibrate(*gases(10))
    lab.calibrate(*gases(10, seed=1))
    assert "Serve it all the same?" not in page(lab.http, "/projects/lab/devices/default")
    with lab.http.app.state.service.write("lab") as scope:
        scope.session.get_one(VersionTable, 1).passed = False
    assert page(lab.http, "/projects/lab/devices/default").count("Serve it all the same?") == 2
