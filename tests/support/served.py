"""A real `hoofwatch serve` process."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.needs import free_port, wait_for
from tests.support.service import ADMIN_KEY, bearer

HOOFWATCH = Path(sys.executable).with_name("hoofwatch")


def environment(data_dir, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HOOFWATCH_")}
    defaults = {"api_key": ADMIN_KEY, "webhook_allowed_networks": "127.0.0.0/8", "min_free_gb": 0}
    chosen = defaults | {"data_dir": data_dir} | settings
    return inherited | {
        f"HOOFWATCH_{k.upper()}": str(v) for k, v in chosen.items() if v is not None
    }


def hoofwatch(data_dir, *arguments, **settings):
    """Runs one command to its end."""
    env = environment(data_dir, **settings)
    return subprocess.run([HOOFWATCH, *arguments], env=env, capture_output=True, text=True)


class Served:
    """Keyword arguments are settings. `launcher` is a command to put before `hoofwatch serve`."""

    def __init__(self, data_dir, launcher=(), **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(
            base_url=self.url, headers=bearer(ADMIN_KEY), timeout=60, trust_env=False
        )
        self._command = [*launcher, HOOFWATCH, "serve"]
        self._environment = environment(data_dir, port=self.port, **settings)
        self._has_api = "api" in settings.get("roles", "api")
        self._log = data_dir.with_name(f"{data_dir.name}-{self.port}.log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            wait_for(self._is_ready, within_s=120)
        except BaseException:
            self.kill()
            raise

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """Ends it and its workers as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        if not self._has_api:
            return '"running ' in self.log
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success
        return False
