import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from playwright.sync_api import expect

from hoofwatch.evaluation.testbed.served import HOOFWATCH, environment
from tests.support.browser import watched_page
from tests.support.needs import wait_for
from tests.support.service import bearer

WITH_COMPILING_S = 400


@pytest.fixture
def scratch():
    """Not under `tmp_path`, which is too long a path for the workers' Unix socket."""
    with TemporaryDirectory() as folder:
        yield Path(folder)


def test_a_cow_turns_lame_in_the_demos_lane_and_a_receiver_hears(
    tmp_path, scratch, receiver, browser
):
    real_farm = tmp_path / "real"
    real = environment(
        real_farm, database_url=f"sqlite:///{tmp_path}/real.db", backup_dir=real_farm
    )
    with subprocess.Popen(
        [HOOFWATCH, "demo", "--port", "0"],
        env=real | {"TMPDIR": str(scratch)},
        cwd=scratch,
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            said = "".join(demo.stdout.readline() for _ in range(4))
            url, key, link, number = re.match(
                r"Dashboard: (\S+)/\nKey: (\S+)\nLog in with: (\S+)\nCow (\d+) is", said
            ).groups()
            with httpx.Client(
                base_url=url, headers=bearer(key), trust_env=False, timeout=60
            ) as api:
                secret = api.post("/v1/webhooks", json={"url": receiver.url}).json()["secret"]

                def her_alerts():
                    heard = (got.verified(secret) for got in receiver.accepted("lameness.detected"))
                    cows = [event["data"] for event in heard if event["data"]["cow"]]
                    return [data for data in cows if data["cow"]["number"] == number]

                (alert,) = wait_for(her_alerts, WITH_COMPILING_S)
                evidence = api.get(f"/v1/passes/{alert['pass_id']}").json()
                health = api.get(f"/v1/cows/{alert['cow']['id']}/health").json()
            assert evidence["source"] != "simulated", "the real pipeline scored it"
            assert (health["state"], len(health["episodes"])) == ("new_case", 1)
            assert len(health["daily"]) > 28

            with watched_page(browser, url) as page:
                page.goto(link)
                expect(page.get_by_role("link", name=number, exact=True)).to_be_visible()
                expect(page.get_by_text("No cow here is real")).to_be_visible()
                expect(page.get_by_alt_text("The lane now")).to_be_attached()
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert [*tmp_path.rglob("*"), *scratch.rglob("*")] == []
