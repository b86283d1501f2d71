"""A real `hoofwatch serve` process."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from hoofwatch.evaluation.testbed.waiting import free_port, wait_for
from hoofwatch.settings import PREFIX

HOOFWATCH = str(Path(sys.executable).with_name("hoofwatch"))


def environment(data_dir: Path, **settings: object) -> dict[str, str]:
    """This process's environment with its own settings left out, so no real farm is touched."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    chosen = {"data_dir": data_dir, "webhook_allowed_networks": "127.0.0.0/8", **settings}
    return inherited | {
        PREFIX + name.upper(): str(value) for name, value in chosen.items() if value is not None
    }


class Served:
    """Keyword arguments are settings. `launcher` is a command to put before `hoofwatch serve`."""

    def __init__(self, data_dir: Path, launcher: Sequence[str] = (), **settings: object) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.key = str(settings.pop("api_key", os.urandom(16).hex()))
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.client.headers["Authorization"] = f"Bearer {self.key}"
        self.log_path = data_dir.with_name(f"{data_dir.name}-{self.port}.log")
        self._command = [*launcher, HOOFWATCH, "serve"]
        self._environment = environment(data_dir, port=self.port, api_key=self.key, **settings)
        self._has_api = "api" in str(settings.get("roles", "api"))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.client.close()

    @property
    def log(self) -> str:
        return self.log_path.read_text()

    @property
    def pid(self) -> int:
        return self.process.pid

    def start(self) -> None:
        with self.log_path.open("a") as log:
            self._logged_before = log.tell()
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            wait_for(self._is_ready, within_s=120)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)

    def kill(self) -> None:
        """Ends it and its workers as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the service stopped:\n{self.log}")
        if not self._has_api:
            return b'"running ' in self.log_path.read_bytes()[self._logged_before :]
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success
        return False
