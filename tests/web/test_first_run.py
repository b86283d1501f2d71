"""From an empty install to a delivered alert, through `hoofwatch serve` and the real pipeline."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.simulation.demo.lane import SCENE, Turn, in_file
from hoofwatch.simulation.recording import record
from tests.support.browser import follow, heading, layout_faults, log_in, press, watched_page
from tests.support.served import Served

WITH_COMPILING_MS = 400_000
ZONE = "Pacific/Auckland"


def test_first_run_to_a_delivered_alert(tmp_path, browser, receiver):
    clip = tmp_path / "daisy.mp4"
    record(SCENE, in_file(SHIPPED_MODELS, [Turn(214, 3)]), clip)
    filmed_at = datetime.now(ZoneInfo(ZONE)) - timedelta(hours=2)
    with (
        Served(tmp_path / "data", min_free_gb=0) as served,
        watched_page(browser, served.url, timezone_id=ZONE) as page,
    ):
        page.goto("/")
        log_in(page, served.key)
        expect(heading(page, "Welcome to Hoofwatch")).to_be_visible()
        assert layout_faults(page) == []

        follow(page, "Name the farm")
        page.get_by_label("Farm name").fill("Hill Top")
        press(page, "Save")
        follow(page, "Set up alerts")
        assert served.client.get("/v1/farm").json() == {"name": "Hill Top", "timezone": ZONE}
        page.get_by_label("Address").fill(receiver.url.replace("http", "json"))  # by Apprise
        page.get_by_label("own network").check()
        press(page, "Add")
        follow(page, "Done")

        follow(page, "Cameras")
        page.locator("#add").get_by_label("Name").fill("Parlour exit")
        page.get_by_label("Address").fill(page.locator("#add code").inner_text())
        press(page, "Add camera")
        expect(page.get_by_text("Online")).to_be_visible()

        follow(page, "Set-up")
        follow(page, "Upload a clip")
        page.get_by_label("A video").set_input_files(clip)
        page.get_by_label("Her number").fill("214")
        press(page, "Upload and score")
        expect(page.get_by_role("progressbar", name="Scoring")).to_be_visible()
        expect(page.get_by_text("Done", exact=True)).to_be_visible(timeout=WITH_COMPILING_MS)
        expect(page.get_by_text("Score 3")).to_be_visible()
        follow(page, "Watch the walk: Cow 214")
        page.wait_for_function("() => document.querySelector('dialog video').played.length")
        press(page, "Close")

        page.get_by_text("Change or remove").click()
        form = page.locator("form[data-api^=PATCH]")
        form.get_by_label("Filmed by").select_option(label="Parlour exit")
        form.get_by_label("When it starts").fill(f"{filmed_at:%Y-%m-%dT%H:%M}")
        press(form, "Save")
        expect(page.get_by_text(f"{filmed_at:%H:%M}").first).to_be_visible()

        follow(page, "Cameras")
        expect(page.get_by_role("link", name="Import a list")).to_be_visible()
        follow(page, "Parlour exit")
        expect(page.locator("#file")).to_contain_text(re.compile(r"daisy.mp4.*1 walk"))
        expect(page.get_by_text("the cable")).to_be_hidden()
        follow(page, "Today")
        expect(heading(page, "1 cow to look at")).to_be_visible()
        follow(page, "Set-up")
        follow(page, "Alerts")
        follow(page, "json://…")
        sent = page.locator("#log li").filter(has_text="A cow is lame")
        expect(sent).to_contain_text("Delivered")
        assert "Cow 214 is lame" in [got.event["title"] for got in receiver.accepted()]
