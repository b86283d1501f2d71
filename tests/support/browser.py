"""Real Chromium, looking at the dashboard on a real port."""

import shutil
import socket
import threading
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from hoofwatch.web.app import build_app
from tests.support.needs import missing

PHONE = {"width": 390, "height": 844}
DESK = {"width": 1280, "height": 860}
PATIENCE_MS = 60_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@contextmanager
def chromium():
    program = shutil.which("chromium") or missing("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def dashboard(service):
    """Yields its address. No background job runs."""
    server = uvicorn.Server(uvicorn.Config(build_app(service), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_page(browser, url):
    """Fails on any console error, and on any request for another host, which it also stops."""
    with browser.new_context(base_url=url, viewport=PHONE) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.faults = faults = []

        def stop(route):
            faults.append(f"a request for {route.request.url}")
            route.abort()

        context.route(lambda address: not address.startswith(f"{url}/"), stop)
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda question: question.accept())
        yield page
        assert faults == []


def layout_faults(page):
    """Serious violations of accessibility, and a page that is wider than the screen."""
    found = Axe().run(page, options={"resultTypes": ["violations"]})
    serious = [v for v in found.response["violations"] if v["impact"] in ("serious", "critical")]
    wide = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] + ["too wide"] * wide


def log_in(page, key):
    page.get_by_label("Your key").fill(key)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def heading(page, name):
    return page.get_by_role("heading", name=name)
