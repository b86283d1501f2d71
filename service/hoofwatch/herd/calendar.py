"""The farm's days and weeks."""

from datetime import date, datetime, time, timedelta, tzinfo


def farm_day(at: datetime, zone: tzinfo) -> date:
    return at.astimezone(zone).date()


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def half_day(at: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """The morning or the afternoon around a time. On most farms each holds one milking."""
    local = at.astimezone(zone)
    start = datetime.combine(local.date(), time(local.hour // 12 * 12), zone)
    return start, start + timedelta(hours=12)


def day_start(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)
