"""Settings, from `HOOFWATCH_*` environment variables or the TOML file named by HOOFWATCH_CONFIG."""

import os
import re
import socket
import tomllib
from difflib import get_close_matches
from enum import StrEnum
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from tzlocal import get_localzone_name

from hoofwatch.errors import InputError

PREFIX = "HOOFWATCH_"
MEGABYTE = 10**6
GIGABYTE = 10**9

_OTHER_VARIABLES = re.compile(
    r"config|datasets|upstream"  # read by the commands and by the proxy
    r"|tests_\w+|fuzz_examples|mediamtx|outage_s"  # by the tests
    r"|(\w+_)?(service_(host|port\w*)|port_\d+_\w+)"  # Kubernetes sets these, for our own name
)


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


CommaSeparated = BeforeValidator(_split_commas)


def _host_zone() -> ZoneInfo:
    try:
        return ZoneInfo(get_localzone_name() or "UTC")
    except ZoneInfoNotFoundError:  # the host's zone has no name, as with TZ=UTC0
        return ZoneInfo("UTC")


class Role(StrEnum):
    API = "api"
    CAMERAS = "cameras"
    RECORDINGS = "recordings"
    UPKEEP = "upkeep"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", use_attribute_docstrings=True
    )

    data_dir: Path = Path("hoofwatch-data")
    """Holds the SQLite database, clips, pictures, uploads and the first key."""
    database_url: SecretStr | None = None
    """`postgresql://user:password@host/name`. Unset, the database is SQLite in the data folder."""
    models_dir: Path | None = None
    """A folder made by `hoofwatch train`. Unset, the shipped models are used."""
    timezone: ZoneInfo = Field(default_factory=_host_zone)
    """The farm's time zone, such as `Europe/London`. Unset, that of Set-up, or the host's."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The port to listen on."""
    roles: Annotated[frozenset[Role], NoDecode, CommaSeparated] = Field(
        default=frozenset(Role), min_length=1
    )
    """What this process does: any of `api`, `cameras`, `recordings` and `upkeep`."""
    public_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The address that phones use, for links in alerts. Unset, the host and port are used."""
    api_key: SecretStr | None = None
    """An admin key. Unset, one is made at first start and put in `admin.key` in the data folder."""
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode, CommaSeparated] = [
        ip_network("127.0.0.1"),
        ip_network("::1"),
    ]
    """CIDR ranges of reverse proxies, whose `X-Forwarded-*` headers are believed."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least serious messages that are logged."""
    max_upload_mb: int = Field(default=4000, ge=1)
    """The largest recording that may be uploaded."""

    webhook_allowed_networks: Annotated[list[IPvAnyNetwork], NoDecode, CommaSeparated] = []
    """CIDR ranges of private receivers, such as `192.168.1.0/24`."""
    heartbeat_minutes: float = Field(default=5, gt=0, le=1440)
    """The time between `system.heartbeat` events."""
    digest_hour: int = Field(default=7, ge=0, le=23)
    """The hour of the farm's day at which `herd.digest` is sent."""
    min_coverage: float = Field(default=0.5, ge=0, le=1)
    """A milking in which a smaller share of the herd was scored raises `system.problem`."""

    backup_dir: Path | None = None
    """Where scheduled backups go; best on another disk. Unset, `backups` in the data folder."""
    backup_hours: float = Field(default=24, gt=0, le=8760)
    """The time between scheduled backups."""
    backups_kept: int = Field(default=3, ge=0)
    """How many scheduled backups are kept; 0 turns them off."""

    min_free_gb: float = Field(default=2, ge=0)
    """Free space to keep on the data folder's disk."""
    media_max_gb: float = Field(default=20, gt=0)
    """The most space that clips and pictures may take."""
    media_max_days: int = Field(default=30, ge=1, le=36_500)
    """How long an ordinary clip or picture is kept."""
    evidence_max_days: int = Field(default=365, ge=1, le=36_500)
    """How long the clips and pictures behind an alert are kept."""
    evidence_clips: bool = True
    """Whether to save a clip of each pass."""
    incoming_dir: Path | None = None
    """Where recorders save video for cameras to watch. Unset, `incoming` in the data folder."""
    camera_folders: Annotated[list[Path], NoDecode, CommaSeparated] = []
    """Folders that a camera may watch, beside `incoming` in the data folder."""
    only_cameras: Annotated[list[str], NoDecode, CommaSeparated] = []
    """The names of the cameras that this process may run. Unset, it may run any."""
    recording_workers: int = Field(default=2, ge=1, le=64)
    """How many uploaded recordings are analysed at once."""

    alert_sensitivity: Literal["low", "normal", "high"] = "normal"
    """`high` finds cases sooner and raises more false alerts."""

    farm_name: str | None = Field(default=None, max_length=200)
    """Heads the dashboard and the reports. Unset, the name given in Set-up."""
    sort_list_daily_cap: int = Field(default=10, ge=0, le=10_000)
    """The most cows that the sort list offers to a drafting gate in one day."""
    icar_location: str | None = Field(default=None, pattern=r"^[^/]+/[^/]+$")
    """The farm's ICAR location, as `scheme/id`. Unset, the ICAR routes answer for any location."""

    def link(self, path: str) -> str:
        """The full address of one of the service's own paths."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/") + path


def load_settings(**overrides: Any) -> Settings:
    """Overrides that are not None win over the environment, which wins over the file."""
    given = {name: value for name, value in overrides.items() if value is not None}
    in_environment = settings_in_environment()
    stated = {name: value for name, value in _from_file().items() if name not in in_environment}
    try:
        return Settings(**(stated | given))
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"settings: {'; '.join(faults)}") from None


def settings_in_environment() -> set[str]:
    """The names of those that are set. A variable that is no setting's is refused."""
    variables = (name.upper() for name, value in os.environ.items() if value)
    names = {name.removeprefix(PREFIX).lower() for name in variables if name.startswith(PREFIX)}
    for name in sorted(names - Settings.model_fields.keys()):
        if not _OTHER_VARIABLES.fullmatch(name):
            (nearest,) = get_close_matches(name, [*Settings.model_fields, "config"], n=1, cutoff=0)
            raise InputError(
                f"{PREFIX}{name.upper()} is not a setting; the nearest is {PREFIX}{nearest.upper()}"
            )
    return names


def _from_file() -> dict[str, Any]:
    path = os.environ.get(f"{PREFIX}CONFIG")
    if not path:
        return {}
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
