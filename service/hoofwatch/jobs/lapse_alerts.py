"""Does what only time calls for: lapses nameless alerts, and finishes updates that were left."""

from hoofwatch.calibration.activating import finish_rescoring
from hoofwatch.health.updates import catch_up, lapse_alerts
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role

ROLE = Role.UPKEEP
EVERY_S = 2
SLOW_EVERY = 150  # ticks


def run(service: Service) -> None:
    for tick, _ in enumerate(service.ticks(EVERY_S)):
        if tick % SLOW_EVERY == 0:
            lapse_alerts(service)
            finish_rescoring(service)
        catch_up(service)
