"""From an empty install to a scored walk, through `hoofwatch serve` and the real pipeline."""

import re

from playwright.sync_api import expect

from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.simulation.demo.lane import SCENE, Turn, in_file
from hoofwatch.simulation.recording import record
from tests.support.browser import follow, heading, layout_faults, log_in, press, watched_page
from tests.support.served import Served

WITH_COMPILING_MS = 400_000


def test_first_run_to_first_scored_pass(tmp_path, browser):
    data_dir, clip = tmp_path / "data", tmp_path / "daisy.mp4"
    record(SCENE, in_file(SHIPPED_MODELS, [Turn(214, 0)]), clip)
    with Served(data_dir, min_free_gb=0) as served, watched_page(browser, served.url) as page:
        page.goto("/")
        log_in(page, served.key)
        expect(heading(page, "Welcome to Hoofwatch")).to_be_visible()
        assert layout_faults(page) == []

        follow(page, "Add a camera")
        (data_dir / "incoming").mkdir(exist_ok=True)
        page.get_by_label("Name").fill("Parlour exit")
        page.get_by_label("Address").fill(str(data_dir / "incoming"))
        press(page, "Add camera")
        press(page, "Draw the lane")
        box = page.locator(".lane").bounding_box()
        corners = [[0.1, 0.2], [0.9, 0.2], [0.9, 0.9], [0.1, 0.9]]
        for x, y in corners:
            page.locator(".lane").click(position={"x": x * box["width"], "y": y * box["height"]})
        press(page, "Save lane")
        expect(page.get_by_text("Lane saved")).to_be_visible()
        (camera,) = served.client.get("/v1/cameras").json()["items"]
        assert [[round(x, 1), round(y, 1)] for x, y in camera["lane"]] == corners

        follow(page, "Set-up")
        follow(page, "Upload a clip")
        page.get_by_label("A video").set_input_files(clip)
        page.get_by_label("Her number").fill("214")
        press(page, "Upload and score")
        expect(page.get_by_role("progressbar", name="Scoring")).to_be_visible()
        expect(page.get_by_text("Done", exact=True)).to_be_visible(timeout=WITH_COMPILING_MS)
        expect(page.get_by_text(re.compile("Score [01]"))).to_be_visible()
        follow(page, "Watch the walk: Cow 214")
        page.wait_for_function("() => document.querySelector('dialog video').played.length")
