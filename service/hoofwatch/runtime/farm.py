"""Changing the farm's name and time zone."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.tables.farm import THE_FARM, Farm

_SETTINGS = {"name": "farm_name", "timezone": "timezone"}


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def describe_farm(settings: Settings) -> dict[str, Any]:
    return {"name": settings.farm_name, "timezone": settings.timezone.key}


def fixed_by_settings(settings: Settings) -> list[str]:
    """The farm's fields that a setting gives, and that so cannot be changed while it does."""
    return [field for field, name in _SETTINGS.items() if name in settings.model_fields_set]


def change_farm(service: Service, changes: dict[str, str | None]) -> None:
    for field in fixed_by_settings(service.settings):
        if field in changes and changes[field] != describe_farm(service.settings)[field]:
            raise HerdConflictError(
                f"{field}: the setting HOOFWATCH_{_SETTINGS[field].upper()} gives it;"
                " change or remove that, and restart"
            )
    with service.database.write() as session:
        session.merge(Farm(id=THE_FARM, **changes))
    service.follow_farm(at_once=True)
