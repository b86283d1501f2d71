"""Turns templates into pages. Every value is escaped, and a page may load only our own files."""

from datetime import date, datetime
from functools import partial
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from hoofwatch.api.auth import caller
from hoofwatch.api.fields import service_of
from hoofwatch.capture.address import redact
from hoofwatch.delivery.receivers import shown_url
from hoofwatch.herd.calendar import farm_day
from hoofwatch.pipeline.preview import Preview
from hoofwatch.runtime.service import Service
from hoofwatch.store.keys import SCOPES, allows
from hoofwatch.store.media import media_url
from hoofwatch.web import words

POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'self'"


def make_templates(service: Service, *, simulated: bool) -> Environment:
    templates = Environment(
        loader=PackageLoader("hoofwatch.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    settings = service.settings

    def today() -> date:
        return farm_day(service.clock(), settings.timezone)

    def day_of(at: date | datetime) -> date:
        return farm_day(at, settings.timezone) if isinstance(at, datetime) else at

    templates.globals.update(
        words=words,
        today=today,
        simulated=simulated,
        has_picture=lambda camera_id: Preview(service.media, camera_id).path().is_file(),
    )
    templates.filters.update(
        counted=words.counted,
        percent=words.percent,
        sentence=words.sentence,
        date=lambda at: words.full_date(day_of(at)),
        day=lambda at: words.near_date(day_of(at), today()),
        ago=lambda at: words.days_ago(day_of(at), today()),
        clock=lambda at: f"{at.astimezone(settings.timezone):%H:%M}",
        to_the_minute=lambda at: f"{at.astimezone(settings.timezone):%Y-%m-%dT%H:%M}",
        redact=redact,
        shown_url=shown_url,
        read_time=datetime.fromisoformat,
        media=partial(_url_if_present, service),
    )
    return templates


def _url_if_present(service: Service, name: str | None) -> str | None:
    return media_url(name) if service.media.find(name) else None


def render(request: Request, template: str, /, *, status: int = 200, **values: Any) -> HTMLResponse:
    key = caller(request)
    may = {scope: bool(key and allows(key, scope)) for scope in SCOPES}
    templates: Environment = request.app.state.templates
    service = service_of(request)
    farm, zone = service.settings.farm_name, service.settings.timezone.key
    values = {"farm": farm, "zone": zone, "now": service.clock()} | values
    page = templates.get_template(template).render(values, request=request, key=key, may=may)
    return HTMLResponse(page, status, {"Content-Security-Policy": POLICY})
