"""The two kinds of receiver: a program behind an HTTP URL, and a person behind an Apprise URL."""

from datetime import datetime

import httpx

from hoofwatch.delivery import notify, post
from hoofwatch.delivery.addresses import Networks
from hoofwatch.delivery.messages import message_for
from hoofwatch.delivery.outcome import Outcome
from hoofwatch.store.tables.events import Event, Webhook


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def check_url(url: str, allowed: Networks) -> None:
    if is_http(url):
        post.check_url(url, allowed)
    else:
        notify.check_url(url)


def send(webhook: Webhook, event: Event, allowed: Networks, now: datetime) -> Outcome:
    if is_http(webhook.url):
        return post.post(webhook, event, allowed, now)
    return notify.notify(webhook.url, *message_for(event.type, event.data), allowed)


def shown_url(url: str) -> str:
    """The URL without its password. Any part of an Apprise URL may be a token."""
    if is_http(url):
        return str(httpx.URL(url).copy_with(userinfo=b""))
    return f"{short_name(url)}://…"


def short_name(url: str) -> str:
    """Enough to tell receivers apart in a log or an alert, with nothing secret."""
    return httpx.URL(url).netloc.decode() if is_http(url) else url.partition(":")[0]
