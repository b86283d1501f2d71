import json
import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from hoofwatch.intake.uploads import watchable_folders
from hoofwatch.settings import PREFIX, Settings
from tests.support.needs import free_port, missing, wait_for
from tests.support.served import Served

CHECKOUT = Path(__file__).parents[2]


@contextmanager
def caddy(home, port, upstream):
    if not shutil.which("caddy"):
        missing("Caddy is not installed")
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "FARM_ADDRESS": "127.0.0.1",
        "FARM_INTERFACE": "127.0.0.1",
        "FARM_PORT": str(port),
        "HOOFWATCH_UPSTREAM": upstream,
    }
    command = ["caddy", "run", "--config", CHECKOUT / "deploy" / "Caddyfile"]
    with subprocess.Popen(command, env=env) as process:
        try:
            yield home / ".local/share/caddy/pki/authorities/local/root.crt"
        finally:
            process.kill()


def test_a_phone_logs_in_through_the_tls_proxy(tmp_path):
    port = free_port()
    origin = f"https://127.0.0.1:{port}"

    def connect():
        with suppress(OSError, httpx.TransportError):
            trust = ssl.create_default_context(cafile=authority)
            phone = httpx.Client(base_url=origin, verify=trust, trust_env=False, timeout=60)
            return phone.get("/healthz").is_success and phone

    with (
        Served(tmp_path / "data", roles="api") as served,
        caddy(tmp_path, port, f"127.0.0.1:{served.port}") as authority,
    ):
        phone = wait_for(connect)
        phone.headers["Origin"] = origin
        entered = phone.post("/log-in", data={"key": served.key})
        assert "Secure" in entered.headers["set-cookie"]
        assert phone.post("/v1/keys", json={"name": "Vet"}).status_code == 201


def test_the_compose_file_is_valid_and_publishes_only_tls(tmp_path):
    if not shutil.which("docker-compose"):
        missing("docker-compose is not installed")
    shutil.copy(CHECKOUT / "docker-compose.yml", tmp_path)

    def config(dot_env):
        (tmp_path / ".env").write_text(dot_env)
        command, env = ["docker-compose", "config", "--format=json"], {"PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert "choose a database password" in config("FARM_ADDRESS=barn.lan").stderr
    services = json.loads(config("FARM_ADDRESS=barn.lan\nPOSTGRES_PASSWORD=x").stdout)["services"]
    assert [port["target"] for s in services.values() for port in s.get("ports", [])] == [443]
    stated = {
        name.removeprefix(PREFIX).lower(): value
        for name, value in services["hoofwatch"]["environment"].items()
        if name.startswith(PREFIX)
    }
    assert Settings(**stated).link("/") == "https://barn.lan/"
    (shared,) = (one for one in services["hoofwatch"]["volumes"] if one["type"] == "bind")
    assert Path(shared["target"]) == watchable_folders(Settings(**stated))[0]
