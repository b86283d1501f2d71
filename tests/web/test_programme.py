"""The hoof-health programme in Chromium, on a phone."""

from playwright.sync_api import expect

from tests.support.browser import follow, heading, layout_faults, press
from tests.support.service import sqlite_only

pytestmark = sqlite_only


def test_a_flag_a_two_foot_trim_and_a_recheck(farm, page, client, clock):
    cow = farm.cow("7")
    page.goto(f"/cows/{cow}")
    press(page, "Lame")
    expect(page.get_by_text("New case")).to_be_visible()
    page.goto("/")
    expect(page.get_by_text("Seen lame by a person.")).to_be_visible()

    press(page, "Record trim")
    for label in ("Left hind", "Block on", "Another foot or lesion follows"):
        page.get_by_label(label).check()
    press(page, "Sole ulcer")
    expect(page.get_by_text("Not saved yet: Sole ulcer LH")).to_be_visible()
    assert layout_faults(page) == []
    page.get_by_label("Right hind").check()
    press(page, "Sole haemorrhage")
    expect(heading(page, "No cows to look at")).to_be_visible()
    trims = client.get("/v1/treatments").json()["items"]
    assert sorted((trim["foot"], trim["finding"], trim["block"]) for trim in trims) == [
        ("LH", "sole_ulcer", True),
        ("RH", "sole_haemorrhage", False),
    ]

    clock.advance(days=14)
    page.reload()
    follow(page, "1 treated cow to follow up")
    expect(page.get_by_text("sole ulcer LH with block, sole haemorrhage RH").last).to_be_visible()
    assert layout_faults(page) == []
    press(page, "Healed")
    expect(heading(page, "No cow is waiting for a trim")).to_be_visible()
    assert client.get(f"/v1/cows/{cow}/health").json()["episodes"][0]["state"] == "recovered"


def test_ten_blind_scores_reach_the_agreement_table_where_a_slip_is_mended(farm, page, client):
    farm.model_version = "earlier"
    farm.walks(
        "99", "0", ending_days_ago=6.5
    )  # a calibration could not use it, so it is not offered
    farm.model_version = "one"
    for number, score in enumerate("0000002222"):
        farm.walks(str(number), score)
    page.goto("/review/scoring")
    for done in range(10):
        expect(heading(page, f"{done} cow{'s' * (done != 1)} scored this week")).to_be_visible()
        walk = client.get(f"/v1/passes/{page.locator('[name=pass_id]').input_value()}").json()
        page.locator(".verdicts button").nth(
            2 - walk["mobility_score"] if done == 0 else walk["mobility_score"]
        ).click()
    expect(heading(page, "No clip is waiting")).to_be_visible()
    follow(page, "How far to trust it")
    expect(heading(page, "The vet and the camera, on 10 walks")).to_be_visible()
    assert sum(map(int, page.locator("td.agreed").all_inner_texts())) == 9
    assert layout_faults(page) == []

    (slip,) = client.get(f"/v1/cameras/{farm.camera_id}/agreement").json()["disagreements"]
    page.get_by_text("A slip?").click()
    press(page, f"The vet meant {slip['camera']}")
    expect(page.locator("td.agreed")).to_have_text(["6", "0", "4", "0"])
    assert client.post(f"/v1/cameras/{farm.camera_id}/calibrations").json()["preview"]["cows"] == 10
