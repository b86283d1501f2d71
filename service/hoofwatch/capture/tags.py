"""Electronic tag readers that print a line for each read, on a serial port or over TCP."""

import re
import threading
import time
from collections.abc import Iterator

import serial

from hoofwatch.errors import InputError

LONGEST_LINE = 200
# A reader that lost power never closes its end, and silence looks like an empty lane.
REOPEN_AFTER_SILENCE_S = 600.0

_DEVICE = re.compile(r"/dev(/(?!\.)[\w.:@+-]+)+|COM\d+", re.ASCII)
_TCP = re.compile(r"tcp://([\w.-]+|\[[0-9a-f:]+\]):(\d{1,5})", re.ASCII)
# An optional leading character, then A for an animal. R marks an industrial tag.
_PREFIX = "(?:[A-Z]?A|[A-QS-Z])?"
_DECIMAL = re.compile(_PREFIX + r"(?:\d{6})?(\d{3})(\d{12})")
_HEXADECIMAL = re.compile(_PREFIX + "([89A-F][0-9A-F]{15})")  # the top bit means an animal
_ANIMAL_BITS, _COUNTRY_BITS = 38, 10  # ISO 11784


def check_source(source: str) -> None:
    tcp = _TCP.fullmatch(source)
    if not (_DEVICE.fullmatch(source) or (tcp and 0 < int(tcp[2]) < 2**16)):
        raise InputError("source: give a serial device such as /dev/ttyUSB0, or tcp://host:port")


def parse_line(line: bytes) -> str | None:
    """The 15 digits of the animal's tag in a reader's line, or None if it holds none."""
    compact = re.sub(rb"[^0-9A-Z]", b"", line.upper()).decode()
    if decimal := _DECIMAL.fullmatch(compact):
        country, animal = int(decimal[1]), int(decimal[2])
    elif hexadecimal := _HEXADECIMAL.fullmatch(compact):
        upper, animal = divmod(int(hexadecimal[1], 16), 2**_ANIMAL_BITS)
        country = upper % 2**_COUNTRY_BITS
    else:
        return None
    return f"{country:03}{animal:012}" if 0 < country < 1000 else None


def open_reader(source: str, baud: int) -> serial.SerialBase:
    """Raises OSError, as reading does, if the reader cannot be reached."""
    url = source.replace("tcp://", "socket://")
    return serial.serial_for_url(url, baudrate=baud, timeout=0.25, exclusive=True)


def read_tags(port: serial.SerialBase, stop: threading.Event) -> Iterator[str]:
    """Yields tags as they come, until `stop` is set or the port has long been silent."""
    line, heard_s = b"", time.monotonic()
    while not stop.is_set() and time.monotonic() - heard_s < REOPEN_AFTER_SILENCE_S:
        if byte := port.read(1):
            heard_s = time.monotonic()
            if byte in b"\r\n":
                if tag := parse_line(line):
                    yield tag
                line = b""
            elif len(line) < LONGEST_LINE:
                line += byte
