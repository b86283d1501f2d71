"""Examines an installation, or one camera or video, without changing anything."""

import os
import shutil
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from hoofwatch.capture.address import kind_of, redact
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.stream import read_stream
from hoofwatch.capture.video import read_frames
from hoofwatch.capture.view import ViewMonitor
from hoofwatch.errors import InputError
from hoofwatch.pipeline.status import CameraStatus
from hoofwatch.pipeline.view_check import Check, check_view
from hoofwatch.pipeline.vision import MakeTracker
from hoofwatch.pipeline.watcher import Watch, Watcher
from hoofwatch.runtime.leases import BEAT_EVERY_S
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE, Settings
from hoofwatch.store.cameras import LEASE_JOB, all_cameras
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.problems import open_problems
from hoofwatch.store.schema import require_current
from hoofwatch.store.tables.sources import Camera, Lease
from hoofwatch.upkeep.copying import damage_in
from hoofwatch.upkeep.startup import opened

Findings = Iterator[tuple[str, Check]]  # each with what it is about

_GLANCE_S = 3.0
_SERVICE = "service"


def examine_source(source: str, watch: Watch, seconds: float) -> Findings:
    """Watches a camera or a video for up to `seconds`, and checks its view."""
    kind = kind_of(source)
    if kind is None and "://" in source:
        raise InputError("source: is not a valid rtsp:// or http:// address")
    frames = read_stream(source) if kind in ("rtsp", "http", "usb") else read_frames(Path(source))
    for check in check_view(_observe(frames, watch, seconds)):
        yield redact(source), check


def _observe(frames: Iterator[Frame], watch: Watch, seconds: float) -> CameraStatus:
    status, view, watcher = CameraStatus(), ViewMonitor(), Watcher(watch)
    found = []
    try:
        for frame in frames:
            found += watcher.see(frame)
            view.see(frame.picture, frame.time_s, frame.is_key)
            status.width, status.height = frame.picture.size
            status.fps = frame.index / frame.time_s if frame.time_s else None
            if frame.time_s >= seconds:
                break
    except InputError as error:
        status.detail = str(error)
    status.view, status.light = view.state, view.light
    status.sightings = [one.view_sample for one in found + watcher.end()]
    return status


def examine_installation(settings: Settings, make_tracker: MakeTracker) -> Findings:
    yield _SERVICE, _check_models(settings, make_tracker)
    yield from ((_SERVICE, check) for check in _check_folder(settings))
    if not settings.data_dir.is_dir():
        return
    try:
        with opened(settings, may_be_new=False) as service:
            yield from _examine_database(service, make_tracker)
    except InputError as error:
        advice = "If it is damaged, stop the service and restore the latest backup in a new folder."
        yield _SERVICE, Check.of("database", False, str(error), advice)


def _check_models(settings: Settings, make_tracker: MakeTracker) -> Check:
    try:
        make_tracker(settings.models_dir, None)
    except (InputError, OSError) as error:
        return Check.of("models", False, str(error), "Check HOOFWATCH_MODELS_DIR.")
    return Check.of("models", True, str(settings.models_dir or "shipped"), "")


def _check_folder(settings: Settings) -> Iterator[Check]:
    folder = settings.data_dir.resolve()
    if not folder.is_dir():
        advice = "Run `hoofwatch serve` once, or set HOOFWATCH_DATA_DIR as the service has it."
        yield Check.of("data folder", False, f"{folder} does not exist", advice)
        return
    advice = "Run this as the service's user, and check that the disk is not read-only."
    yield Check.of("data folder", os.access(folder, os.W_OK), str(folder), advice)
    free_gb = shutil.disk_usage(folder).free / GIGABYTE
    advice = f"No clips are saved with under {settings.min_free_gb:g} GB free. Make room."
    yield Check.of("disk", free_gb > settings.min_free_gb, f"{free_gb:.1f} GB free", advice)


def _examine_database(service: Service, make_tracker: MakeTracker) -> Findings:
    now = service.clock()
    with service.database.read() as session:
        if damage := damage_in(session.connection()):
            raise InputError(f"damaged ({damage})")
        require_current(session.connection())
        wrong_clock = clock_is_wrong(session, now)
        problems = [problem.message for problem in open_problems(session)]
        cameras = all_cameras(session)
    yield _SERVICE, Check.of("database", True, service.database.url.get_backend_name(), "")
    service.follow_farm()
    yield _SERVICE, _check_clock(service.settings, now, wrong=wrong_clock)
    yield _SERVICE, Check.of("open problems", not problems, str(len(problems)), " ".join(problems))
    yield _SERVICE, Check.of("cameras", bool(cameras), str(len(cameras)), "Add one under Set-up.")
    running = _running(service) if cameras else set()
    for camera in cameras:
        watch = Watch(make_tracker, service.settings.models_dir, camera.lane)
        for check in _check_camera(camera, watch, running=camera.id in running):
            yield camera.name, check


def _check_clock(settings: Settings, now: datetime, *, wrong: bool) -> Check:
    found = f"{now.astimezone(settings.timezone):%Y-%m-%d %H:%M} in {settings.timezone}"
    advice = "It has jumped since the service last ran. Set the time, and turn on NTP."
    return Check.of("clock", not wrong, found, advice)


def _running(service: Service) -> set[str]:
    """The cameras whose leases are being renewed."""

    def beats() -> set[tuple[str, int]]:
        with service.database.read() as session:
            leases = session.scalars(select(Lease).filter_by(job=LEASE_JOB))
            return {(lease.subject, lease.beat) for lease in leases}

    before = beats()
    time.sleep(1.5 * BEAT_EVERY_S if before else 0)
    return {camera_id for camera_id, _ in beats() - before}


def _check_camera(camera: Camera, watch: Watch, *, running: bool) -> Iterator[Check]:
    """One that is running is judged by its worker's reports: it may take only one connection."""
    status = CameraStatus.model_validate(camera.status)
    yield Check.of("worker", running, "running" if running else "none", "Start `hoofwatch serve`.")
    if kind_of(camera.source) == "folder":
        yield Check.of("folder", Path(camera.source).is_dir(), camera.source, "Create or mount it.")
    elif running:
        yield from check_view(status)
    else:
        glance = _observe(read_stream(camera.source), watch, _GLANCE_S)
        yield from check_view(glance.model_copy(update={"sightings": status.sightings}))
