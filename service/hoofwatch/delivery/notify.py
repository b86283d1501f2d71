"""Sends a message to a phone or an inbox through Apprise.

Apprise opens its own connections and has no overall deadline, so each message is sent by a child
process, in which an audit hook checks the address of every connection.
"""

import json
import os
import re
import subprocess
import sys
from ipaddress import ip_network
from typing import Any
from urllib.parse import unquote

from hoofwatch.delivery.addresses import Networks, allowed_addresses
from hoofwatch.delivery.outcome import TIMED_OUT, TIMEOUT_S, Outcome
from hoofwatch.errors import InputError

_READS_A_FILE = re.compile(r"[?&;]\s*(template|pgp\w*|keyfile|subfile)\s*=", re.IGNORECASE)


def check_url(url: str) -> None:
    if _READS_A_FILE.search(unquote(url)):
        raise InputError("url: options that read a file are refused")
    import apprise

    if not apprise.Apprise.instantiate(url):
        raise InputError("url: it is not a web address, nor that of a known phone or mail service")


def notify(url: str, title: str, body: str, allowed: Networks) -> Outcome:
    order = {"url": url, "title": title, "body": body, "allowed": [str(net) for net in allowed]}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(order),  # not an argument, which any local user could read
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return TIMED_OUT
    if child.returncode == 0:
        return Outcome()
    return Outcome(
        error=child.stdout.partition("\n")[0] or "the service could not be reached, or refused it"
    )


def _send(url: str, title: str, body: str, allowed: list[str]) -> bool:
    import apprise

    networks = [ip_network(network) for network in allowed]

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto"):
            try:
                allowed_addresses(arguments[1][0], networks)
            except InputError as refusal:
                print(refusal)
                raise PermissionError(refusal) from None

    sys.addaudithook(guard)
    return bool(apprise.Apprise(url).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


if __name__ == "__main__":
    sys.exit(not _send(**json.load(sys.stdin)))
