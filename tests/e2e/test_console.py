import re

import pytest
from playwright.sync_api import expect

from tests.api import PAPER, Project
from tests.browser import chromium
from tests.server import Server, eventually
from tests.simulated import gases

pytestmark = pytest.mark.system
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>'\"&amp;{project}"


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


def shown(page):
    expect(page.locator("#desk:not([aria-busy]) article")).to_be_visible()
    return int(page.locator("article").get_attribute("data-reading"))


def test_a_newcomer_creates_a_project_and_uploads_a_file(visit, tmp_path):
    (tmp_path / "a.csv").write_text("label;a;b\nair;1,5;2\nethanol;9;1\n")
    with Server(tmp_path) as empty:
        page = visit("/", empty.url)
        expect(page.get_by_text("Start the demo")).to_be_visible()
        page.get_by_label("New project").fill("bench")
        page.keyboard.press("Enter")
        page.get_by_label("Files", exact=True).set_input_files(tmp_path / "a.csv")
        page.get_by_role("button", name="Check first").click()
        expect(page.locator("#reports")).to_contain_text("2 features: a, b")
        assert not Project(empty.http, "bench").readings()
        page.get_by_role("button", name="Import").click()
        expect(page.locator("#reports")).to_contain_text("Imported: 1 of 1")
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
    page, served = visit("/projects/keys/label"), lab.device()["model_version"]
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
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("button", name="Pin", exact=True).first.click()
    expect(page.locator("#served")).to_contain_text("pinned")
    for path in ("/label", "/readings", f"/readings/{ids[0]}", ""):
        page.goto(f"/projects/markup{path}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert not page.locator("main img").count()


def test_correct_a_label_and_edit_settings_and_classes(visit, server):
    lab = drifted(server, "edit")
    page = visit(f"/projects/edit/readings/{min(lab.truth)}", expected="422")
    page.get_by_role("combobox", name="Label").fill("toluene")
    page.keyboard.press("Enter")
    expect(page.locator("#label")).to_have_text("toluene")

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Daily budget").fill("-1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("daily_budget")
    page.get_by_label("Daily budget").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("saved")
    page.locator("[name=into]").fill("propanone")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="propanone")).to_be_visible()
    assert (lab.get("")["daily_budget"], lab.get("")["strategy"]) == (0, "al-dc-er")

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
        page = visit("/", locked.url)
        page.get_by_label("Token").fill(made.json()["token"])
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Label", exact=True).click()
        reading = shown(page)
        page.keyboard.press("1")
        assert (
            eventually(lambda: lab.get(f"/readings/{reading}")["history"])[0]["expert"] == "bench 2"
        )
        shown(page)
        page.goto("/")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()


def test_a_call_can_be_tried_from_the_api_page(visit, server):
    Project(server.http, "tried")
    page = visit("/docs")
    expect(page.get_by_role("button", name="Authorize").first).to_be_visible()
    call = page.locator(".opblock", has=page.locator('[data-path="/v1/projects"]'))
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text('"tried"')
