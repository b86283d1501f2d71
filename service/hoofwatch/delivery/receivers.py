"""The two kinds of receiver: a program behind an HTTP URL, and a person behind an Apprise URL."""

from datetime import datetime

import httpx

from hoofwatch.capture.address import has_hidden_part, redact, unredact
from hoofwatch.delivery import notify, post
from hoofwatch.delivery.addresses import Networks
from hoofwatch.delivery.messages import message_for
from hoofwatch.delivery.outcome import Outcome
from hoofwatch.errors import InputError
from hoofwatch.store.tables.events import Event, Webhook


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def check_url(url: str, allowed: Networks) -> None:
    if has_hidden_part(url) or "…" in url:
        raise InputError("url: part of it is still hidden; type it in full")
    if is_http(url):
        post.check_url(url, allowed)
    else:
        notify.check_url(url)


def send(webhook: Webhook, event: Event, allowed: Networks, now: datetime) -> Outcome:
    if is_http(webhook.url):
        return post.post(webhook, event, allowed, now)
    return notify.notify(webhook.url, *message_for(event.type, event.data), allowed)


def shown_url(url: str) -> str:
    """The URL without its secrets. Any part of an Apprise URL may be a token."""
    return redact(str(httpx.URL(url))) if is_http(url) else f"{_scheme(url)}://…"


def edited_url(edited: str, stored: str) -> str:
    """An edit of `shown_url(stored)`, with the secrets put back."""
    if edited == shown_url(stored):
        return stored
    return unredact(edited, str(httpx.URL(stored))) if is_http(stored) else edited


def short_name(webhook: Webhook) -> str:
    """Enough to tell receivers apart in a log or an alert, with nothing secret."""
    url = webhook.url
    return webhook.name or (httpx.URL(url).netloc.decode() if is_http(url) else _scheme(url))


def _scheme(url: str) -> str:
    return url.partition(":")[0]
