"""A real RTSP camera."""

from hoofwatch.errors import InputError
from hoofwatch.evaluation.testbed.rtsp import RtspCamera, mediamtx
from tests.support.needs import missing


def rtsp_camera(video):
    try:
        mediamtx()
    except InputError as error:
        missing(str(error))
    return RtspCamera(video)
