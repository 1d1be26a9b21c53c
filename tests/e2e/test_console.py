import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from driftnose_service.features.imports.options import ImportOptions
from tests.api import PAPER, Project
from tests.browser import chromium
from tests.day import Day
from tests.server import Server, eventually
from tests.simulated import gases

pytestmark = pytest.mark.system
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>'\"&amp;{project}"
NOTHING_OFF_SCREEN = """[document.documentElement, ...document.querySelectorAll(".scroll")]
    .every((box) => box.scrollWidth <= box.clientWidth)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens a page as a new visitor. The test fails on a console error or a foreign request."""
    contexts, faults = [], []

    def visit(path, url=server.url, expected=None, **options):
        contexts.append(browser.new_context(base_url=url, **options))
        page = contexts[-1].new_page()

        def note(message):
            if message.type == "error" and not (expected and expected in message.text):
                faults.append(message.text)

        page.on("console", note)
        page.on("pageerror", faults.append)
        page.on("request", lambda call: call.url.startswith(f"{url}/") or faults.append(call.url))
        page.on("dialog", lambda d: d.accept() if d.type == "confirm" else faults.append(d.message))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def drifted(server, name):
    lab = Project(server.http, name, **PAPER)
    lab.calibrate(*gases(12))
    lab.add(*gases(20, drift=2.5, seed=1))
    lab.refresh()
    return lab


def next_page(page):
    """Waits on leaving until another page has loaded. Its text shows before its scripts run."""
    return page.expect_event("load")


def stop_timers(page):
    """Then no notice fades, nothing polls, and the desk waits for a refresh however slow it is."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def shown(page):
    expect(page.locator("#desk:not([aria-busy]) article")).to_be_visible()
    return int(page.locator("article").get_attribute("data-reading"))


def leases(lab):
    return {claim["reading_id"]: claim["expires_at"] for claim in lab.get("/claims")["claims"]}


def test_a_newcomer_creates_a_project_and_uploads_a_file(visit, tmp_path):
    (tmp_path / "a.csv").write_text("label;a;b\nair;1,5;2\nethanol;9;1\n")
    with Server(tmp_path) as empty:
        page = visit("/", empty.url)
        expect(page.get_by_text("Start the demo")).to_be_visible()
        page.get_by_label("New project").fill("bench")
        with next_page(page):
            page.keyboard.press("Enter")
        page.get_by_label("Files", exact=True).set_input_files(tmp_path / "a.csv")
        page.get_by_role("button", name="Check first").click()
        expect(page.locator("#reports")).to_contain_text("2 features: a, b")
        assert not Project(empty.http, "bench").readings()
        page.get_by_role("button", name="Import").click()
        expect(page.locator("#reports")).to_contain_text("Imported: 1 of 1")
        page.get_by_role("link", name="Calibration report").click()
        expect(page.locator("#report")).to_contain_text("only one sample of air and ethanol")
        page.get_by_role("link", name="Devices").click()
        expect(page.locator("#fleet")).to_contain_text("default")
        page.close()


def test_a_column_in_doubt_gets_its_role_from_the_first_rows(visit, server, tmp_path):
    (tmp_path / "a.csv").write_text("a,b,Type\n" + "410,95,1\n120,300,2\n" * 2)
    lab, page = Project(server.http, "roles"), visit("/projects/roles/files")
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "a.csv")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("cell", name="410").first).to_be_visible()
    page.get_by_label("Role of Type").select_option("label")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#reports")).to_contain_text("4 readings, 4 with a label; 4 new")
    assert lab.get("")["import_answers"]["roles"] == {"Type": "label"}


def test_label_by_keyboard_undo_see_a_new_version_and_roll_back(visit, server):
    lab = drifted(server, "keys")
    page, served = visit("/signin"), lab.device()["model_version"]
    stop_timers(page)
    page.goto("/projects/keys/label")
    first = shown(page)
    page.keyboard.press("2")
    expect(page.locator("#changes")).to_contain_text(re.compile(r"Labelled ethanol. Version \d+"))
    assert shown(page) != first
    assert lab.get(f"/readings/{first}")["label"] == "ethanol"

    page.keyboard.press("u")
    expect(page.locator("#changes")).to_contain_text("taken back")
    assert (shown(page), lab.get(f"/readings/{first}")["label"]) == (first, None)
    page.keyboard.press("s")
    expect(page.locator("#changes")).to_contain_text("Skipped")
    third = shown(page)
    page.keyboard.type("nsulphur")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="sulphur")).to_be_visible()
    assert lab.get(f"/readings/{third}")["label"] == "sulphur"

    page.goto("/projects/keys/devices/default")
    assert int(page.locator("#served").inner_text()) > served
    with next_page(page):
        page.get_by_role("button", name="Roll back").nth(-2).click()
    expect(page.locator("#served")).to_have_text(str(served))
    page.get_by_role("button", name="Pin", exact=True).last.click()
    expect(page.locator("#served")).to_contain_text("pinned")


def test_two_experts_get_different_readings_and_one_is_on_a_phone(visit, server):
    lab = drifted(server, "two")
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    one, other = visit("/projects/two/label"), visit("/projects/two/label", **phone)
    assert shown(one) != (tapped := shown(other))
    assert other.evaluate("document.documentElement.scrollWidth") == 360
    other.get_by_role("button", name="toluene").tap()
    assert eventually(lambda: lab.get(f"/readings/{tapped}")["label"]) == "toluene"
    held = shown(one)
    assert held in [claim["reading_id"] for claim in lab.get("/claims")["claims"]]
    one.goto("/")
    eventually(lambda: held not in [claim["reading_id"] for claim in lab.get("/claims")["claims"]])


def test_markup_shows_as_text(visit, server):
    lab = Project(server.http, "markup", **PAPER, sensors=[f"{MARKUP}{n}" for n in range(8)])
    lab.calibrate(*gases(12, names=(MARKUP, "air")), device=MARKUP)
    ids = lab.add(*gases(20, drift=2.5), device=MARKUP, sample=MARKUP, metadata={MARKUP: MARKUP})
    lab.refresh(MARKUP)
    page = visit("/")
    with next_page(page):
        page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("button", name="Pin", exact=True).first.click()
    expect(page.locator("#served")).to_contain_text("pinned")
    expect(page.locator("#drift .legendtext").first).to_have_text(MARKUP)
    report = f"/devices/{quote(MARKUP, safe='')}/calibration"
    for path in ("/label", "/readings", f"/readings/{ids[0]}", "", report):
        page.goto(f"/projects/markup{path}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert not page.locator("main img").count()


def test_correct_a_label_and_edit_settings_and_classes(visit, server):
    lab = drifted(server, "edit")
    page = visit(f"/projects/edit/readings/{min(lab.truth)}", expected="422")
    stop_timers(page)
    page.get_by_role("combobox", name="Label").fill("toluene")
    with next_page(page):
        page.keyboard.press("Enter")
    expect(page.locator("#label")).to_have_text("toluene")

    with next_page(page):
        page.get_by_role("link", name="Settings").click()
    page.get_by_label("Daily budget").fill("-1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Daily budget: ")
    page.get_by_label("Daily budget").fill("0")
    with next_page(page):
        page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("saved")
    page.get_by_label("Rename or merge").select_option("acetone")
    page.locator("[name=into]").fill("propanone")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="propanone")).to_be_visible()
    assert (lab.get("")["daily_budget"], lab.get("")["strategy"]) == (0, "al-dc-er")

    page.clock.resume()
    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.get_by_text("Nothing more is needed")).to_be_visible()
    page.get_by_role("link", name="API").click()
    expect(page.locator("#swagger")).to_contain_text("/v1/projects/{project}/predict")


def test_an_expert_signs_in_and_their_labels_are_theirs(visit, tmp_path):
    with Server(tmp_path, token="secret") as locked:
        lab = drifted(locked, "lab")
        made = locked.http.post(
            "/v1/tokens", json={"name": "bench 2", "role": "expert", "project": "lab"}
        )
        page = visit("/projects/lab/label?device=default", locked.url)
        page.get_by_label("Token").fill(made.json()["token"])
        page.keyboard.press("Enter")
        reading = shown(page)
        page.keyboard.press("1")
        assert (
            eventually(lambda: lab.get(f"/readings/{reading}")["history"])[0]["expert"] == "bench 2"
        )
        shown(page)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert leases(lab) == {}


def test_a_call_can_be_tried_from_the_api_page(visit, server):
    Project(server.http, "tried")
    page = visit("/docs")
    expect(page.get_by_role("button", name="Authorize").first).to_be_visible()
    call = page.locator(".opblock", has=page.locator('[data-path="/v1/projects"]'))
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text('"tried"')


def test_a_desk_keeps_its_request_its_lease_and_its_undo(visit, server):
    lab, page = drifted(server, "desk"), visit("/signin")
    page.clock.install()
    page.goto("/projects/desk/label")
    first = shown(page)
    until = leases(lab)[first]
    page.clock.fast_forward("05:00")
    eventually(lambda: leases(lab)[first] > until)

    page.keyboard.type("=80\n1")
    expect(page.locator("#changes")).to_contain_text("Labelled")
    second = shown(page)
    assert lab.get(f"/readings/{first}")["amount"] == 80
    page.reload()
    assert (shown(page), [*leases(lab)]) == (second, [second])
    page.keyboard.press("u")
    expect(page.locator("#changes")).to_contain_text("taken back")
    assert shown(page) == first

    page.keyboard.type("nethanl\n")
    expect(page.get_by_role("button", name="Did you mean ethanol")).to_be_focused()
    page.get_by_role("button", name="add the new class").click()
    page.keyboard.press("u")  # while it is learning
    expect(page.locator("#desk:not([aria-busy]) #changes")).to_contain_text("taken back")
    history = lab.get(f"/readings/{first}")["history"]
    assert [entry["label"] for entry in history[-2:]] == ["ethanl", None]
    assert (shown(page), page.locator("[data-label=ethanl]").count()) == (first, 0)


def test_a_card_that_fails_to_load_is_given_back(visit, server):
    lab, page = drifted(server, "broken"), visit("/signin", expected="500")
    page.route(re.compile(r"/label/\d+"), lambda route: route.fulfill(status=500))
    stop_timers(page)
    page.goto("/projects/broken/label")
    expect(page.get_by_role("alert")).to_contain_text("500")
    assert not leases(lab)


def test_runs_are_excluded_with_their_reasons_and_lifted(visit, server):
    lab = Project(server.http, "runs", **PAPER)
    ids = lab.calibrate(*gases(4), measured_at="2026-03-01T09:00:00.5Z")
    page = visit(f"/projects/runs/readings/{ids[0]}")
    page.get_by_label("Note").fill("spilt")
    with next_page(page):
        page.get_by_role("button", name="Exclude from learning").dblclick()
    expect(page.locator("main")).to_contain_text("Excluded: spilt")
    page.get_by_label("Note").fill("wrong vial")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("cell", name="wrong vial")).to_be_visible()

    page.goto("/projects/runs/readings")
    for reading in ids[1:3]:
        page.get_by_label(f"Select reading {reading}", exact=True).check()
    page.get_by_label("Note or reason").fill("damp")
    with next_page(page):
        page.get_by_role("button", name="Exclude the selected").click()
    expect(page.locator("tbody .tag", has_text="excluded")).to_have_count(3)
    with next_page(page):
        page.get_by_role("link", name="Exclude a range").click()
    for field, value in (
        ("From", "2026-03-01T08:00"),
        ("To", "2026-03-01T09:00"),
        ("Reason", "leak"),
    ):
        page.get_by_label(field).fill(value)
    with next_page(page):
        page.get_by_role("button", name="Exclude the range").click()
    expect(page.get_by_role("cell", name="leak")).to_be_visible()
    assert lab.get(f"/readings/{ids[-1]}")["excluded"]
    page.get_by_role("button", name="Lift").first.click()
    expect(page.locator("tbody")).to_contain_text("lifted")
    made = [(one["reason"], not one["lifted_at"]) for one in lab.get("/exclusions")["exclusions"]]
    assert made == [("spilt", True), ("damp", True), ("damp", True), ("leak", False)]


def test_settings_ask_by_name_and_refuse_what_does_not_exist(visit, server):
    lab, asked = drifted(server, "stale"), []
    page = visit("/projects/stale", expected="status of 4")
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    expect(page.get_by_label("Rename or merge")).to_have_value("")
    page.get_by_label("Background class").fill("aire")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Background class: there is no class 'aire'")
    page.get_by_label("Rename or merge").select_option("toluene")
    page.locator("[name=into]").fill("Ethanol")
    with next_page(page):
        page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="24")).to_be_visible()
    assert "“toluene” (12 labelled readings) into “ethanol” (12 labelled readings)" in asked[0]

    lab.call("DELETE", "", 204)
    page.get_by_label("Daily budget").fill("3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no longer exists")
    lab.get("", 404)


def test_an_upload_speaks_the_pages_words_and_forgets_what_is_done(visit, server, tmp_path):
    (folder := tmp_path / "run").mkdir()
    (folder / "a.csv").write_text("label,a,b\nair,1,2\nethanol,9,1\n")
    (tmp_path / "b.csv").write_text("time,label,a,b\n01/02/2026 10:00,air,2,2\n")
    Project(server.http, "uploads")
    page = visit("/projects/uploads/files", expected="422")
    reports, send = page.locator("#reports"), page.get_by_role("button", name="Import")
    page.get_by_label("Or a folder").set_input_files(folder)
    send.click()
    expect(reports).to_contain_text("Imported: 1 of 1")
    expect(page.get_by_label("Or a folder")).to_have_value("")
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "b.csv")
    send.click()
    expect(reports).to_contain_text("“Dates such as 01/02: month first”")
    page.get_by_text("More options").click()
    page.get_by_label("Time zone").fill("Nowhere")
    send.click()
    expect(reports).to_have_text(re.compile(r"^Time zone: 'Nowhere' is no time zone"))
    names = page.locator("#upload [name]").evaluate_all("all => all.map(one => one.name)")
    assert {*names, "dry_run"} == set(ImportOptions.model_fields)


def test_a_device_page_follows_the_refresh_and_its_map_steps_through_time(visit, server):
    lab = Project(server.http, "story", sensors=[f"s{n}" for n in range(8)])
    lab.calibrate(*gases(20))
    page = visit("/projects/story/devices/default", viewport={"width": 390, "height": 800})
    page.get_by_label("Step through time").fill("0")
    expect(page.locator("output")).to_contain_text(" to ")
    page.locator("[name=sensor]").select_option("s3")
    with next_page(page):
        page.get_by_role("button", name="Was replaced").click()
    expect(page.locator("#unused")).to_contain_text("still unused")
    expect(page.locator("#unused")).to_contain_text("5 more readings of ethanol")
    expect(page.locator("#story")).to_contain_text("Give it acetone, ethanol, toluene")
    assert page.evaluate(NOTHING_OFF_SCREEN)


def test_an_episode_is_labelled_with_its_amount_on_a_phone(visit, server):
    lab, day = Project(server.http, "monitor", background_class="air"), Day(1, 1200, 1)
    lab.calibrate(*day.nose.calibration(), measured_at=1.6e9)
    rows = [
        {"features": row, "measured_at": 1.61e9 + t}
        for t, row in enumerate(day.rows[:500].tolist())
    ]
    lab.post("/readings", readings=rows)
    page = visit("/projects/monitor/episodes", viewport={"width": 390, "height": 800})
    page.get_by_placeholder("Class").first.fill("smoke")
    page.get_by_placeholder("Peak").first.fill("40")
    with next_page(page):
        page.keyboard.press("Enter")
    expect(page.locator("tbody")).to_contain_text("smoke labelled")
    assert page.evaluate(NOTHING_OFF_SCREEN)
    page.locator("tbody a").first.click()
    expect(page.locator("#label")).to_have_text("smoke 40")
    expect(page.get_by_role("figure", name="Its episode")).to_contain_text("this episode")
    for path in (
        "/",
        "/projects/monitor/readings",
        "/projects/monitor/devices/default/calibration",
    ):
        page.goto(path)
        assert page.evaluate(NOTHING_OFF_SCREEN), path
