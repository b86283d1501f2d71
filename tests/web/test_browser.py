"""A farmer's jobs, done on a phone. Each also fails on a console error or a stray request."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from hoofwatch.calibration.holds import HERD_SHIFT, start_hold
from tests.support.browser import (
    DESK,
    PHONE,
    follow,
    heading,
    layout_faults,
    log_in,
    overflows,
    press,
)
from tests.support.passes import BY_SCORE, health_of
from tests.support.service import ADMIN_KEY, sqlite_only
from tests.web.farm import TURNS_LAME

pytestmark = sqlite_only


def test_an_alert_leads_to_her_clip_and_a_trim_takes_her_off_the_list(farm, client, stranger):
    page = stranger
    farm.cow("214", TURNS_LAME)
    page.goto(f"/passes/{client.get('/v1/alerts').json()['items'][0]['pass_id']}")
    log_in(page, ADMIN_KEY)
    expect(heading(page, "chance of lameness")).to_be_visible()

    follow(page, "Today")
    expect(heading(page, "1 cow to look at")).to_be_visible()
    follow(page, "Watch the walk: Cow 214")
    page.wait_for_function("() => document.querySelector('dialog video').played.length")
    press(page, "Close")
    press(page, "Seen it")
    expect(page.get_by_role("button", name="Seen", exact=True)).to_be_visible()

    press(page, "Record trim")
    page.get_by_label("Left hind").check()
    page.get_by_label("Note, if any").fill("Block on")
    page.get_by_label("Note, if any").press("Enter")
    press(page, "White line")
    expect(heading(page, "No cows to look at")).to_be_visible()
    health = health_of(client, "214")
    trims = [(trim["foot"], trim["finding"], trim["note"]) for trim in health["treatments"]]
    assert (health["state"], trims) == ("recovering", [("LH", "white_line", "Block on")])

    press(page, "Undo")
    expect(heading(page, "1 cow to look at")).to_be_visible()
    press(page, "Not lame")
    expect(heading(page, "No cows to look at")).to_be_visible()
    assert health_of(client, "214")["episodes"][0]["state"] == "dismissed"


def test_a_hold_is_shown_previewed_and_released(farm, service, page):
    farm.cow("214", TURNS_LAME)
    with service.database.write() as session:
        start_hold(service, session, farm.camera_id, HERD_SHIFT, farm.now - timedelta(days=4))
    page.goto("/")
    follow(page, "See the camera")
    press(page, "What would change?")
    expect(page.get_by_text("Open cases would go from 0 to 1")).to_be_visible()
    press(page, "Accept the change")
    expect(page.get_by_text("Alerts are running again")).to_be_visible()
    follow(page, "Today")
    expect(heading(page, "1 cow to look at")).to_be_visible()


def test_naming_merging_and_correcting(farm, client, page):
    def number_of(cow_id):
        return client.get(f"/v1/cows/{cow_id}").json()["number"]

    known = farm.cow("214", "00")
    twin = farm.unnamed_cow(like=[known])
    page.goto("/review")
    press(page, "She is 214")
    expect(heading(page, "Every cow has her number")).to_be_visible()
    assert number_of(twin) == "214"

    press(page, "Undo")
    page.get_by_label("Or type her number").fill("007")
    press(page, "Save")
    expect(heading(page, "Every cow has her number")).to_be_visible()
    assert number_of(twin) == "007"

    walk = farm.unsure_walk(like=[known, twin])
    follow(page, "Unsure")
    press(page, "She is 007")
    expect(heading(page, "No walk is in doubt")).to_be_visible()
    assert client.get(f"/v1/passes/{walk}").json()["cow_id"] == twin

    page.goto(f"/passes/{walk}")
    page.get_by_text("This is another cow").click()
    page.get_by_label("Her number").fill("214")
    press(page, "Save")
    expect(heading(page, "214")).to_be_visible()

    page.goto(f"/cows/{twin}")
    page.get_by_text("She is listed twice").click()
    page.get_by_label("The number to keep").fill("214")
    press(page, "Merge")
    page.wait_for_url(f"**/cows/{known}")


def test_importing_a_list_with_a_bad_row(client, page):
    def check(rows):
        file = {"name": "herd.csv", "mimeType": "text/csv", "buffer": rows.encode()}
        page.get_by_label("A CSV or Excel file").set_input_files(file)
        press(page, "Check the file")

    page.goto("/herd/import")
    check("Number,EID\n1,982000001088420\n2,<b>12</b>\n")
    expect(page.get_by_text("Line 3: tag '<b>12</b>' is not the 15 digits")).to_be_visible()
    expect(page.get_by_role("button", name="Import it")).to_be_hidden()
    assert client.get("/v1/cows").json()["items"] == []

    check("Number,EID\n1,982000001088420\n2,982000001088421\n")
    press(page, "Import it")
    expect(heading(page, "2 cows")).to_be_visible()


def test_a_vet_scores_clips_and_the_camera_is_calibrated(farm, client, page):
    vets = {farm.walk(str(cow), BY_SCORE[1 + cow % 3]): cow % 3 for cow in range(15)}
    page.goto("/review/scoring")
    for done in range(len(vets)):
        expect(heading(page, f"{done} cow")).to_be_visible()
        score = vets[page.locator("[name=pass_id]").input_value()]
        page.get_by_role("button", name=f"{score} ·").click()
    expect(heading(page, "No clip is waiting")).to_be_visible()
    stored = client.get("/v1/vet-scores").json()["items"]
    assert {score["pass_id"]: score["mobility_score"] for score in stored} == vets

    follow(page, "Go to calibration")
    press(page, "Calibrate")
    press(page, "Use it")
    expect(page.get_by_text("Calibrated", exact=True)).to_be_visible()
    assert not health_of(client, "0")["provisional"]


def test_the_api_reference_works_offline(page):
    page.goto("/docs#/sort%20list/get_sort_list")
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text("daily_cap")
    follow(page, "Back to Hoofwatch")
    expect(heading(page, "Set-up")).to_be_visible()


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "light"), (DESK, "dark")])
def test_every_page_is_accessible_and_fits(farm, page, size, scheme):
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    found = {}
    for path in ["/log-in", *farm.fill("UK123456700214 Meadowsweet"), "/"]:
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        found[path] = layout_faults(page)
        if size == PHONE:
            page.evaluate("document.documentElement.style.fontSize = '200%'")
            found[f"{path} in large text"] = overflows(page)
    press(page.locator(".case").first, "Record trim")
    found["trim"] = layout_faults(page)
    assert {path: faults for path, faults in found.items() if faults} == {}
