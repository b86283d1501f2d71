"""A real RTSP camera."""

from hoofwatch.errors import InputError
from hoofwatch.evaluation.testbed.rtsp import RtspCamera, mediamtx
from tests.support.needs import missing


def need_mediamtx():
    try:
        mediamtx()
    except InputError as error:
        missing(str(error))


def rtsp_camera(video, **options):
    need_mediamtx()
    return RtspCamera(video, **options)
