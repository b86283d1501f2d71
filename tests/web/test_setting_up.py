"""Cameras, tag readers and alert addresses: set up from a phone, and seen to fail."""

import re
from concurrent.futures import ThreadPoolExecutor

import cv2
from playwright.sync_api import expect

from hoofwatch.jobs.deliveries import send_next
from hoofwatch.pipeline.preview import Preview
from hoofwatch.store.cameras import find_camera, set_offline, set_online
from tests.support.browser import (
    dashboard,
    follow,
    forgive_failed_requests,
    heading,
    layout_faults,
    log_in,
    press,
    watched_page,
)
from tests.support.onvif import PASSWORD, onvif_camera
from tests.support.service import ADMIN_KEY, sqlite_only
from tests.web.farm import GREY

pytestmark = sqlite_only


def test_a_camera_is_found_changed_given_a_reader_and_added_again(service, client, page):
    def add_a_reader():
        follow(page, "Add a reader")
        page.get_by_label("Address").fill("tcp://127.0.0.1:9")
        press(page, "Add reader")
        expect(page.get_by_text("No tag has been read yet")).to_be_visible()

    page.goto("/set-up")
    page.get_by_text("I don't know its address").click()
    with onvif_camera() as host:
        page.get_by_label("Where it is").fill(host)
        press(page, "Ask the camera")
        expect(page.get_by_role("alert")).to_contain_text("Its password: the camera refused it")
        page.get_by_label("Its password").fill(PASSWORD)
        press(page, "Ask the camera")
        page.get_by_label("Main 1920 × 1080").check()  # noqa: RUF001
    assert layout_faults(page) == []
    page.locator("#streams").get_by_label("Name").fill("Exit")
    press(page, "Add this stream")

    page.get_by_text("Change or remove").click()
    address = page.get_by_label("Address")
    expect(address).to_have_value("rtsp://admin:***@127.0.0.1:9/live?channel=1&subtype=0")
    address.fill(address.input_value().replace("live", "main"))
    press(page, "Save")
    expect(address).to_be_hidden()
    with service.database.read() as session:
        source = find_camera(session, "Exit").source
    assert source == "rtsp://admin:p%40ss%2Fword@127.0.0.1:9/main?channel=1&subtype=0"

    press(page, "Draw the lane")
    expect(page.get_by_text("Tap each corner of the floor")).to_be_visible()
    for x, y in ((10, 10), (300, 80), (300, 50), (10, 85)):
        page.locator(".lane").click(position={"x": x, "y": y})
    press(page, "Save lane")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^The outline crosses itself"))

    add_a_reader()
    client.post("/v1/tag-reads", json={"camera": "Exit", "reads": [{"tag": "982000001088420"}]})
    expect(page.get_by_text("982000001088420")).to_be_visible()
    follow(page, "Exit")
    page.get_by_text("Change or remove").click()
    press(page, "Remove camera")
    page.locator("#add").get_by_label("Name").fill("Exit")
    page.get_by_label("Address").fill(source)
    assert client.get("/v1/tag-readers").json()["items"] == []
    press(page, "Add camera")
    add_a_reader()
    press(page, "Remove reader")
    expect(heading(page, "This lane has no tag reader")).to_be_visible()
    forgive_failed_requests(page)


def test_a_camera_and_then_the_server_die_with_the_page_open(farm, service, browser):
    def set_state(change, *cause):
        with service.database.write() as session:
            change(session, find_camera(session, farm.camera_id), *cause, service.clock())

    picture = Preview(service.media, farm.camera_id).path()
    picture.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(picture), GREY)
    set_state(set_online)
    server = dashboard(service)
    with watched_page(browser, server.__enter__()) as page:
        try:
            page.goto(f"/set-up/cameras/{farm.camera_id}")
            log_in(page, ADMIN_KEY)
            expect(page.get_by_alt_text("The lane")).to_have_attribute("src", re.compile("^blob:"))
            set_state(set_offline, "it sends no frames")
            expect(page.get_by_role("alert")).to_contain_text("is offline: it sends no frames")
            expect(page.get_by_role("alert")).to_be_in_viewport()
            expect(heading(page, "Last picture")).to_be_visible()
            set_state(set_online)
            expect(heading(page, "Live")).to_be_visible()
        finally:
            server.__exit__(None, None, None)
        expect(page.get_by_role("alert")).to_contain_text("Hoofwatch is not answering")
        expect(page.get_by_text("Online")).to_be_hidden()
        expect(heading(page, "Last picture")).to_be_visible()
        assert layout_faults(page) == []
        page.goto("about:blank")
        forgive_failed_requests(page)


def test_a_receiver_on_the_farm_fails_and_is_sent_to_again(farm, service, client, receiver, page):
    def send():
        with ThreadPoolExecutor(1) as elsewhere:  # the browser has this thread's event loop
            assert elsewhere.submit(send_next, service, webhook["id"]).result()

    service.settings.webhook_allowed_networks, receiver.status = [], 500
    page.goto("/set-up/alerts")
    page.get_by_label("Address").fill(f"{receiver.url}?token=s3cret")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_have_text(re.compile("as on the farm's own network.$"))
    page.get_by_label("own network").check()
    press(page, "Add")
    expect(page.get_by_text("whsec_")).to_be_visible()
    follow(page, "Done")
    follow(page, f"{receiver.url}?token=***")
    page.get_by_label("Name, if any").fill("Office")
    page.get_by_label("Every walk").check()
    press(page, "Save")
    expect(heading(page, "Office")).to_be_visible()
    (webhook,) = client.get("/v1/webhooks").json()["items"]
    assert {"pass.recorded", "lameness.detected"} <= set(webhook["events"])

    press(page, "Send a test")
    expect(page.get_by_text("Pending")).to_be_visible()
    send()
    for words in ("Failed", "Next try:", "Failing", "the receiver answered 500"):
        expect(page.get_by_text(words)).to_be_visible()
    assert "Alerts are not reaching Office" in client.get("/").text

    receiver.status = 200
    press(page, "Resend")
    expect(page.get_by_text("Sending it again")).to_be_visible()
    send()
    expect(page.get_by_text("Delivered")).to_be_visible()
    assert receiver.accepted()[0].path == "/hook?token=s3cret"
    assert "Alerts are not reaching" not in client.get("/").text
    forgive_failed_requests(page)
