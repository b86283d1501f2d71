"""Real Chromium, looking at the dashboard on a real port."""

import shutil
import socket
import threading
from contextlib import contextmanager, suppress

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright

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
    config = uvicorn.Config(build_app(service), log_config=None, timeout_graceful_shutdown=5)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _emptied(context):
    """Leaves it for the browser's exit to close, since `close` has no timeout and can hang."""
    try:
        yield context
    finally:
        for page in context.pages:
            with suppress(Error):
                page.goto("about:blank", timeout=5000)


@contextmanager
def watched_page(browser, url, **options):
    """Fails on any console error, and on any request for another host, which it also stops."""
    with _emptied(browser.new_context(base_url=url, viewport=PHONE, **options)) as context:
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
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] + overflows(page)


def overflows(page):
    """What is wider than the screen, or spills out of its card."""
    return page.evaluate("""() => [...document.querySelectorAll("html, .card, dialog")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => `too wide: ${box.innerText.slice(0, 40)}`)""")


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


def double_tap(page, button, apart_ms=250):
    """Two taps on one spot, whatever has come to be there by the second."""
    button.click(trial=True)
    box = button.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(apart_ms)


@contextmanager
def held(page, pattern):
    """The next request that matches hangs until the block ends."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)
    yield
    (route,) = routes
    route.continue_()


def lose_reply(page, pattern):
    """The next request that matches is carried out, but the browser never hears so."""

    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)


def forgive_failed_requests(page):
    """Chromium logs each as an error."""
    page.faults[:] = [fault for fault in page.faults if "Failed to load resource" not in fault]


def tab_to(page, control):
    """Reaches it with the Tab key alone."""
    expect(control).to_be_visible()
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")
