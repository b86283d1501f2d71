"""A phone with a weak signal, a clumsy thumb, and pages that are left open."""

import re
from datetime import timedelta

from playwright.sync_api import expect

from hoofwatch.store.keys import end_log_in
from tests.support.browser import (
    double_tap,
    follow,
    forgive_failed_requests,
    heading,
    held,
    layout_faults,
    log_in,
    lose_reply,
    press,
    tab_to,
)
from tests.support.passes import BY_SCORE, health_of
from tests.support.service import ADMIN_KEY, sqlite_only
from tests.web.farm import TURNS_LAME

pytestmark = sqlite_only
TRIMS = "**/treatments"


def button(where, name):
    return where.get_by_role("button", name=name)


def trims_of(client, number):
    return [(trim["foot"], trim["finding"]) for trim in health_of(client, number)["treatments"]]


def test_trims_over_a_weak_signal(farm, client, page):
    def begin_trim(number):
        card = page.get_by_role("listitem").filter(has=page.get_by_text(number, exact=True))
        press(card, "Record trim")

    def trim(number):
        begin_trim(number)
        page.get_by_label("Left hind").check()
        press(page, "Sole ulcer")

    for number in ("101", "102", "103", "104", "105"):
        farm.cow(number, TURNS_LAME)
    page.goto("/")
    with held(page, TRIMS):
        trim("101")
        press(page, "Close")
        trim("102")
        expect(page.get_by_text("Trim recorded: Cow 102")).to_be_visible()
        assert trims_of(client, "101") == []
    expect(heading(page, "3 cows to look at")).to_be_visible()
    expect(page.get_by_text("Trim recorded: Cow 101")).to_be_visible()

    lose_reply(page, TRIMS)
    trim("103")
    expect(page.get_by_role("alert")).to_contain_text("may not be saved")
    press(page, "Sole ulcer")
    expect(heading(page, "2 cows to look at")).to_be_visible()

    begin_trim("104")
    press(page, "Sole ulcer")
    expect(page.get_by_role("alert")).to_have_text("Choose the foot first.")
    page.get_by_label("Left hind").check()
    double_tap(page, button(page, "Sole ulcer"))
    expect(heading(page, "1 cow to look at")).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    for number in ("101", "102", "103", "104"):
        assert trims_of(client, number) == [("LH", "sole_ulcer")]

    hanging = []
    page.route(TRIMS, lambda route: hanging.append(route))
    trim("105")
    press(page, "Close")
    hanging[0].abort()
    expect(page.get_by_text("Trim of Cow 105: Hoofwatch did not answer")).to_be_visible()
    assert trims_of(client, "105") == [] and layout_faults(page) == []
    forgive_failed_requests(page)


def test_a_double_tap_gives_one_answer(farm, client, page):
    def count(what):
        return len(client.get(f"/v1/{what}").json()["items"])

    known = farm.cow("214", "00")
    for cow in range(3):
        farm.walk(str(cow), BY_SCORE[1])
    page.goto("/review/scoring")
    double_tap(page, button(page, "1 ·"))
    expect(page.get_by_text("Score 1 saved")).to_be_visible()
    with held(page, "**/vet-scores"):
        button(page, "2 ·").click()
        button(page, "3 ·").click()
        expect(page.get_by_role("alert")).to_contain_text("this one was not sent")
    expect(heading(page, "2 cows scored")).to_be_visible()
    assert count("vet-scores") == 2

    for _ in range(3):
        farm.unsure_walk(like=[known])
    page.goto("/review/unsure")
    double_tap(page, button(page, "She is 214").first)
    expect(page.get_by_text("Saved as Cow 214")).to_be_visible()
    assert count("passes?identified=false") == 2

    page.goto("/set-up/keys")
    page.get_by_label("Who or what").fill("Trimmer")
    lose_reply(page, "**/v1/keys")
    press(page, "Make key")
    expect(page.get_by_role("alert")).to_be_visible()
    double_tap(page, button(page, "Make key"))
    press(page, "Copy")
    assert count("keys") == 2
    follow(page, "Cameras")
    press(page, "Log out")
    page.get_by_label("Your key").press("ControlOrMeta+v")
    press(page, "Log in")
    page.goto("/set-up")
    expect(heading(page, "Logged in as Trimmer")).to_be_visible()
    forgive_failed_requests(page)


def test_her_page_is_left_open(farm, service, client, clock, page):
    client.patch("/v1/farm", json={"timezone": "America/Chicago"})
    cow = farm.cow("214", "00", name="Daisy", group="Heifers")
    path, opened = f"/v1/cows/{cow}", clock()
    page.clock.set_system_time(opened - timedelta(days=40))  # the phone's clock is wrong, too
    page.goto(f"/cows/{cow}")
    clock.advance(days=1)
    page.clock.set_system_time(opened - timedelta(days=39))
    press(page, "Record trim")
    page.get_by_label("When").select_option(label="Yesterday")
    press(page, "Nothing found")
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    (trim,) = health_of(client, "214")["treatments"]
    assert re.fullmatch(f"{opened:%F}T1[78]:00:00Z", trim["treated_at"])

    page.get_by_text("Change her details").click()
    page.get_by_label("Group").fill("Fresh")
    page.get_by_label("Name", exact=True).fill("")
    page.get_by_label("Born").fill("2021-03-04")
    client.patch(path, json={"status": "sold"}).raise_for_status()
    with service.database.write() as session:
        end_log_in(session, page.context.cookies()[0]["value"])
    press(page, "Save details")
    expect(page.get_by_role("alert")).to_contain_text("ended, so nothing was saved")
    with page.expect_popup() as other_tab:
        follow(page, "Log in again")
    log_in(other_tab.value, ADMIN_KEY)
    press(page, "Save details")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    wanted = {"name": None, "group": "Fresh", "status": "sold", "born_on": "2021-03-04"}
    assert client.get(path).json().items() >= wanted.items()
    forgive_failed_requests(page)


def test_slips_in_numbers_and_files(farm, client, page, tmp_path):
    listed = farm.cow("244", "00", name="Émilie")
    unnamed = [farm.unnamed_cow(), farm.unnamed_cow()]
    for cow, answer in zip(unnamed, ("Yes, 244", "No, 0244 is another cow"), strict=True):
        page.goto(f"/cows/{cow}")
        page.get_by_label("Her number").fill("0244")
        press(page, "Save")
        press(page, answer)
        expect(heading(page, "Who is she?")).to_be_hidden()
    now = [client.get(f"/v1/cows/{cow}").json() for cow in unnamed]
    assert (now[0]["id"], now[1]["number"]) == (listed, "0244")

    page.goto("/herd?q=émilie")
    expect(page.get_by_role("rowheader")).to_have_text("244 Émilie", use_inner_text=True)

    page.goto(f"/cows/{listed}")
    follow(page, "All her walks")
    press(page, "Move the ticked walks")
    expect(page.get_by_role("alert")).to_have_text("Walks: give at least 1.")
    page.get_by_label("Not her").first.check()
    page.get_by_label("The other cow's number").fill("9")
    press(page, "Move the ticked walks")
    expect(page.get_by_label("Not her")).to_have_count(2)
    assert len(client.get("/v1/passes?number=9").json()["items"]) == 1

    herd = tmp_path / "herd.csv"
    herd.write_text("Number,EID\n1,12\n")
    page.goto("/herd/import")
    page.get_by_label("A CSV or Excel file").set_input_files(herd)
    press(page, "Check the file")
    expect(page.get_by_text("Line 2:")).to_be_visible()
    herd.write_text("Number,EID\n1,982000001088420\n")
    press(page, "Check the file")
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    page.get_by_label("A CSV or Excel file").set_input_files(herd)
    press(page, "Check the file")
    expect(button(page, "Import it")).to_be_visible()
    forgive_failed_requests(page)


def test_the_keyboard_alone(farm, client, stranger):
    page, keys = stranger, stranger.keyboard

    def use(control, *presses):
        tab_to(page, control)
        for key in presses or ["Enter"]:
            keys.press(key)

    farm.cow("214", TURNS_LAME)
    page.goto("/")
    keys.type(f"{ADMIN_KEY}\n")
    use(page.get_by_role("link", name="Skip to the page"))
    use(button(page, "Record trim"))
    use(page.get_by_label("Left front"), "ArrowDown")
    use(button(page, "White line"))
    expect(heading(page, "No cows to look at")).to_be_visible()
    assert trims_of(client, "214") == [("RF", "white_line")]
    expect(page.get_by_role("status")).to_be_focused()
    use(button(page, "Undo"))
    expect(heading(page, "1 cow to look at")).to_be_visible()

    use(page.get_by_role("link", name="Set-up", exact=True))
    use(page.locator("#cameras a"))
    use(button(page, "Draw the lane"), "Enter", "Enter", *["ArrowRight"] * 10, "Enter")
    use(page.get_by_role("application"), *["ArrowDown"] * 4, "Enter")
    use(button(page, "Save lane"))
    expect(page.get_by_text("Lane saved")).to_be_visible()
    lane = client.get(f"/v1/cameras/{farm.camera_id}").json()["lane"]
    assert lane == [[0, 0.7], [0.5, 0.7], [0.5, 0.9]]
