"""Takes the pictures in docs/dashboard.md from the demo: `python -m tests.support.screenshots`."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from hoofwatch.evaluation.testbed.served import HOOFWATCH, environment
from tests.support.browser import PHONE, chromium, follow, press

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WITH_COMPILING_MS = 900_000


def picture(page):
    page.wait_for_timeout(3000)  # for clips to reach the middle of a walk
    return cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)


def save(name, image):
    cv2.imwrite(str(IMAGES / f"{name}.webp"), image, [cv2.IMWRITE_WEBP_QUALITY, 85])


def take_all(page, log_in_link):
    page.goto(log_in_link)
    page.locator(".case").first.wait_for()
    review = re.sub("/log-in.*", "/review", log_in_link)
    while "First seen" not in page.request.get(review).text():  # until a stranger has passed
        page.wait_for_timeout(5000)
    page.reload()
    save("today", picture(page))
    cow = page.locator(".case .ear-tag").first.get_attribute("href")
    page.locator(".case .ear-tag").first.click()
    save("cow", picture(page))

    page.set_viewport_size(PHONE)
    follow(page, "Today")
    phones = [picture(page)]
    press(page.locator(".case").first, "Record trim")
    page.get_by_label("Left hind").first.check()
    phones.append(picture(page))
    for path in (cow, "/review"):
        page.goto(re.sub("/log-in.*", path, log_in_link))
        phones.append(picture(page))
    margin = {"borderType": cv2.BORDER_CONSTANT, "value": (255, 255, 255)}
    save("phone", np.hstack([cv2.copyMakeBorder(one, 16, 16, 12, 12, **margin) for one in phones]))


def main():
    with TemporaryDirectory() as folder, chromium() as browser:
        command, env = [HOOFWATCH, "demo", "--port", "0"], environment(Path(folder))
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo:
            try:
                link = next(line for line in demo.stdout if line.startswith("Log in")).split()[-1]
                desk = {"width": 1280, "height": 900}
                page = browser.new_page(viewport=desk, device_scale_factor=1.25)
                page.set_default_timeout(WITH_COMPILING_MS)
                take_all(page, link)
            finally:
                demo.terminate()


if __name__ == "__main__":
    main()
