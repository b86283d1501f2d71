"""The schema. Importing this package registers every table on `Base.metadata`."""

from hoofwatch.store.tables import (  # noqa: F401
    audit,
    base,
    calibrations,
    clock,
    cows,
    events,
    farm,
    gallery,
    health,
    keys,
    passes,
    reports,
    sources,
    tags,
)
