"""Runs this worker's share of the cameras."""

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.cameras import all_cameras

ROLE = Role.CAMERAS


def run(service: Service) -> None:
    (service.settings.data_dir / "incoming").mkdir(exist_ok=True)
    spool = service.settings.data_dir / "spool"
    for _ in service.ticks(0.25):
        with service.database.read() as session:
            needed = all_cameras(session) or any(spool.glob("*.npz"))
        if needed:
            from hoofwatch.intake.supervisor import supervise

            supervise(service)
