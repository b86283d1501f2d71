"""Receives a form with one large file, straight to a folder of the caller's choosing."""

import os
from dataclasses import dataclass
from pathlib import Path

from fastapi import HTTPException, Request
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from hoofwatch.errors import InputError

_LIMITS = {"MAX_FIELDS": 20, "MAX_FIELD_SIZE": 4096}


@dataclass(frozen=True)
class ReceivedForm:
    path: Path
    file_name: str
    fields: dict[str, str]  # without those that were left blank


async def receive_form(request: Request, folder: Path) -> ReceivedForm:
    content_type = request.headers.get("content-type", "")
    if not content_type.lower().startswith("multipart/form-data"):
        raise HTTPException(415, "Send a multipart/form-data body with a `file` part.")
    fields: dict[str, str] = {}
    files: list[File] = []

    def take_field(field: Field) -> None:
        if field.value:
            fields[_text(field.field_name)] = _text(field.value)

    def take_file(file: File) -> None:
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        if files or file.field_name != b"file":
            raise InputError("file: send exactly one, in the part named `file`")
        files.append(file)

    config = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, **_LIMITS}
    try:
        headers = {"Content-Type": content_type.encode("latin-1")}
        parser = create_form_parser(headers, take_field, take_file, config)
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
    except (FormParserError, ClientDisconnect) as error:
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise HTTPException(400, f"The form cannot be read. {error}") from None
    if not files:
        raise InputError("file: the form has no whole file in a part named `file`")
    path = Path(os.fsdecode(files[0].actual_file_name or b""))
    return ReceivedForm(path, _text(files[0].file_name), fields)


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace").replace("\0", "\ufffd")
