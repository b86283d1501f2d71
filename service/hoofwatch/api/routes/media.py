"""Clips and pictures."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.problems import found

router = APIRouter(tags=["media"])


@router.get(
    "/media/{name:path}",
    response_class=FileResponse,
    responses={200: {"content": {"video/mp4": {}, "image/jpeg": {}}}},
)
def get_media(service: ServiceDep, name: str) -> FileResponse:
    """A clip appears a few seconds after its pass. Old ones are purged. Ranges are supported."""
    path = found(service.media.find(name), "clip or picture")
    return FileResponse(path, headers={"Cache-Control": "private, max-age=3600"})
