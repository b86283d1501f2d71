"""When a video began: by its name, else by its metadata, else by when it was last written."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from pathlib import PurePath
from typing import Literal

TimeSource = Literal["given", "name", "metadata", "modified", "adjoining_file"]

_EARLIEST_YEAR = 2010  # a recorder whose clock was never set says 1970 or 2000
_SAME_DAYS = timedelta(days=2)
_SAME_MOMENT = timedelta(seconds=3)

_TIME = (
    r"(?P<hour>\d\d|\d(?=[.:]))(?P<mark>[-_.:h]?)(?P<minute>\d\d)"
    r"(?:[-_.:m]?(?P<second>\d\d)s?(?:\.?(?P<fraction>\d{3}(?:\d{3})?))?)?(?!\d)"
    r"(?:[ _\u202f]?(?P<half>[AP]M)(?![a-z]))?"
    r"(?P<utc>Z(?![a-z])|[ _]?(?:UTC|GMT))?"
    # A bare minus sign leads to the time at which the video ends, unless the form is ISO 8601's.
    r"(?:(?P<sign>(?(utc)[+-]|(?(iso)[+-]|\+)))(?P<hours>\d\d?):?(?P<minutes>[034][05])?(?!\d))?"
)
_DATES = (
    r"(?P<year>20\d\d)(?P<gap>[-_./]?)(?P<month>[01]\d)(?P=gap)(?P<day>[0-3]\d)",
    r"(?P<day>[0-3]?\d)(?P<gap>[-_.])(?P<month>[0-3]?\d)(?P=gap)(?P<year>20\d\d)(?P<either>)",
    r"(?P<day>[0-3]\d)(?P<month>[0-3]\d)(?P<year>20\d\d)(?P<either>)",
    r"(?P<year>[1-9]\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?=[-_]?\d{6}(?!\d))",
)
# The time follows the date, or is in the file's name while a folder's gives the date.
_BETWEEN = (r"(?:(?P<iso>T)|[-_., ]*(?:at )?)(?![^/]*/)", r"(?P<iso>T)?/(?:.*/)?(?:[^/]*?[-_ ])??")
_STAMPS = [re.compile(rf"(?<!\d){day}{to}{_TIME}", re.I) for to in _BETWEEN for day in _DATES]
_BARE_DATES = [re.compile(rf"(?<!\d){day}(?!\d)") for day in _DATES[:2]]
_EPOCH = re.compile(r"(?<![^\W_])(1[5-9]\d{8})(?:\.?\d{3})?(?![^\W_])")


@dataclass(frozen=True)
class Start:
    at: datetime
    source: TimeSource


@dataclass(frozen=True)
class Clues:
    name: str  # with the folders between it and the watched one, if there are any
    made_at: str | None = None  # from its metadata
    modified_at: datetime | None = None
    length_s: float = 0


def start_of(clues: Clues, zone: tzinfo, now: datetime) -> Start | None:
    """A time without a zone is in `zone`. None if nothing says, or the name can mean two days."""
    length = timedelta(seconds=clues.length_s)
    written = Start(clues.modified_at - length, "modified") if clues.modified_at else None
    other = _by_metadata(clues.made_at, zone, length, written) or written
    if readings := _times_in(clues.name, zone, now):
        return _choose(readings, other, now)
    if days := _days_in(clues.name):
        if other and other.at.astimezone(zone).date() in days:
            return other
        return _choose([datetime.combine(day, time(12), zone) for day in days], None, now)
    return other


def _choose(readings: list[datetime], other: Start | None, now: datetime) -> Start | None:
    """Day and month may be either way round, and an hour comes twice when the clocks go back."""
    readings = [one.astimezone(UTC) for one in readings]
    readings = [one for one in readings if one <= now + timedelta(days=1)] or readings
    if other and (near := [one for one in readings if abs(one - other.at) < _SAME_DAYS]):
        return Start(min(near, key=lambda one: abs(one - other.at)), "name")
    return Start(min(readings), "name") if max(readings) - min(readings) < _SAME_DAYS else None


def _times_in(name: str, zone: tzinfo, now: datetime) -> list[datetime]:
    for match in (match for stamp in _STAMPS for match in stamp.finditer(name)):
        with suppress(ValueError):
            if (days := _days(match)) and not _is_a_counter(match):
                clock = _clock(match, zone)
                return [datetime.combine(d, clock.replace(fold=f)) for d in days for f in (0, 1)]
    if epoch := _EPOCH.search(PurePath(name).stem):
        at = datetime.fromtimestamp(int(epoch[1]), UTC)
        return [at] if at <= now + _SAME_DAYS else []  # or it is only a serial number
    return []


def _is_a_counter(match: re.Match[str]) -> bool:
    """As in `2026-12-20_0001.mp4` or `2026-12-20/000001.mp4`."""
    short = not match["second"] or "/" in match.string[match.end("day") : match.start("hour")]
    return short and match["hour"] == "00" and not match["mark"]


def _days_in(name: str) -> list[date]:
    found = (_days(match) for bare in _BARE_DATES for match in bare.finditer(name))
    return next(filter(None, found), [])


def _days(match: re.Match[str]) -> list[date]:
    year, month, day = (int(match[part]) for part in ("year", "month", "day"))
    days = []
    for order in [(month, day), (day, month)] if "either" in match.groupdict() else [(month, day)]:
        with suppress(ValueError):
            days.append(date(2000 + year % 100, *order))
    return [one for one in days if one.year >= _EARLIEST_YEAR]


def _clock(match: re.Match[str], zone: tzinfo) -> time:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    if match["utc"] or match["sign"]:
        offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        zone = timezone(-offset if match["sign"] == "-" else offset)
    microseconds = int((match["fraction"] or "").ljust(6, "0"))
    return time(hour, int(match["minute"]), int(match["second"] or 0), microseconds, zone)


def _by_metadata(
    made_at: str | None, zone: tzinfo, length: timedelta, written: Start | None
) -> Start | None:
    try:
        stated = datetime.fromisoformat(made_at or "")
    except ValueError:
        return None
    if not _EARLIEST_YEAR <= stated.year < 2200 or ":" not in str(made_at):
        return None
    # Some recorders write local time and call it UTC, and some write when the video ended.
    # Only a modification time that agrees with such a reading can show that.
    local = stated.replace(tzinfo=zone).astimezone(UTC)
    usual = stated.astimezone(UTC) if stated.tzinfo else local
    readings = (usual, local, usual - length, local - length)
    agreed = (one for one in readings if written and abs(one - written.at) < _SAME_MOMENT)
    return Start(next(agreed, usual), "metadata")
