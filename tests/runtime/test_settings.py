import os
import re
from pathlib import Path

import pytest

from hoofwatch.errors import InputError
from hoofwatch.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HOOFWATCH_")]:
        monkeypatch.delenv(name)
    path = tmp_path / "hoofwatch.toml"
    path.touch()
    monkeypatch.setenv("HOOFWATCH_CONFIG", str(path))
    return path


def test_the_defaults_are_closed():
    settings = load_settings()
    assert (settings.host, settings.api_key) == ("127.0.0.1", None)
    assert settings.webhook_allowed_networks == []


def test_options_beat_the_environment_which_beats_the_file(config, monkeypatch):
    config.write_text('port = 1\nhost = "a"\ntimezone = "Europe/London"\nroles = ["api"]')
    monkeypatch.setenv("HOOFWATCH_PORT", "2")
    monkeypatch.setenv("HOOFWATCH_HOST", "b")
    monkeypatch.setenv("HOOFWATCH_WEBHOOK_ALLOWED_NETWORKS", "10.0.0.0/8, fd00::/8")
    settings = load_settings(host="c", port=None)
    assert (settings.host, settings.port, settings.timezone.key) == ("c", 2, "Europe/London")
    assert settings.roles == {"api"}
    assert list(map(str, settings.webhook_allowed_networks)) == ["10.0.0.0/8", "fd00::/8"]


def test_every_fault_is_named_in_one_line(config):
    config.write_text('prot = 1\ntimezone = "Barn"\napi_key = 12345678')
    with pytest.raises(InputError) as raised:
        load_settings()
    assert re.findall(r"(\w+): [A-Za-z]+ ", str(raised.value).partition(" ")[2]) == [
        "timezone",
        "api_key",
        "prot",
    ]
    assert "12345678" not in str(raised.value)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert set(re.findall(r"^\| `([a-z_]+)` \|", manual, re.MULTILINE)) == set(
        Settings.model_fields
    )


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("HOOFWATCH_TIME_ZONE", "TIMEZONE"), ("HOOFWATCH_DB_URL", "URL"), ("hoofwatch_prot", "PORT")],
)
def test_a_mistyped_variable_is_refused(monkeypatch, name, nearest):
    for other in ("HOOFWATCH_DATASETS", "HOOFWATCH_SERVICE_HOST", "HOOFWATCH_PORT_8000_TCP_ADDR"):
        monkeypatch.setenv(other, "1")
    assert load_settings().port == 8000
    monkeypatch.setenv(name, "s3cret")
    with pytest.raises(InputError, match=rf"^{name.upper()} is not a setting; .*_{nearest}$"):
        load_settings()


def test_a_file_from_notepad_is_read_or_its_encoding_is_named(config):
    config.write_text('farm_name = "Höfli"\r\n', encoding="utf-8-sig")
    assert load_settings().farm_name == "Höfli"
    config.write_text('farm_name = "Höfli"', encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        load_settings()
