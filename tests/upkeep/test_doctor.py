from hoofwatch.pipeline.watcher import Watch
from hoofwatch.store.clock import accept_clock
from hoofwatch.upkeep.doctor import examine_installation, examine_source
from tests.support.boxes import BoxTracker, box_feed, items
from tests.support.needs import free_port, wait_for
from tests.support.served import hoofwatch
from tests.support.service import sqlite_only


def poor(findings):
    return {check.name: check.found for _, check in findings if check.verdict == "poor"}


def test_a_video_is_judged_by_its_passes(boxes):
    faults = poor(examine_source(str(boxes), Watch(BoxTracker), 60))
    assert faults == {"cow size": "her back is 32 pixels long", "strides in view": "0.8"}


@sqlite_only
def test_a_running_camera_is_judged_by_its_worker(service, working):
    service.vision.feeds["simulated"] = box_feed
    working.post("/v1/cameras", json={"name": "Exit", "source": "simulated"})
    wait_for(lambda: items(working, "cameras")[0]["passes"])
    faults = poor(examine_installation(service.settings, BoxTracker))
    assert faults.keys() == {"cow size", "strides in view"}


def test_a_stopped_service_with_a_bad_clock_disk_and_camera(service, client, clock):
    source = f"rtsp://farm:secret@127.0.0.1:{free_port()}/lane"
    client.post("/v1/cameras", json={"name": "Exit", "source": source})
    clock.advance(days=365)
    with service.database.write() as session:
        accept_clock(session, clock())
    service.settings.min_free_gb = 1e6
    faults = poor(examine_installation(service.settings, BoxTracker))
    assert faults.keys() == {"disk", "clock", "worker", "picture"}
    assert faults["picture"] == "the camera refused the connection"


def test_the_command_fails_on_a_dead_camera_and_hides_its_password(tmp_path):
    done = hoofwatch(tmp_path, "doctor", f"rtsp://farm:s3cr@t@127.0.0.1:{free_port()}/lane")
    assert done.returncode == 1 and "refused the connection" in done.stdout
    assert "s3cr" not in done.stdout + done.stderr
