"""Electronic tag readers that print a line for each read, on a serial port or over TCP."""

import re
import threading
import time
from collections.abc import Iterator

import serial

from hoofwatch.errors import InputError
from hoofwatch.herd.tag_lines import LONGEST_LINE, Line, read_line

# Some readers end a line with nothing at all. A pause ends one that has a whole tag in it, and a
# longer pause any other, which may yet be the first half of a line.
WHOLE_AFTER_S, BROKEN_AFTER_S = 1.0, 10.0
# A reader that lost power never closes its end, and silence looks like an empty lane.
REOPEN_AFTER_SILENCE_S = 600.0

_DEVICE = re.compile(r"/dev(/(?!\.)[\w.:@+-]+)+|COM\d+", re.ASCII)
_TCP = re.compile(r"tcp://([\w.-]+|\[[0-9a-f:]+\]):(\d{1,5})", re.ASCII)
_LINE_ENDS = b"\r\n\x02\x03"  # some readers frame a line with STX and ETX instead


def check_source(source: str) -> None:
    tcp = _TCP.fullmatch(source)
    if not (_DEVICE.fullmatch(source) or (tcp and 0 < int(tcp[2]) < 2**16)):
        raise InputError("source: give a serial device such as /dev/ttyUSB0, or tcp://host:port")


def open_reader(source: str, baud: int) -> serial.SerialBase:
    """Raises OSError, as reading does, if the reader cannot be reached."""
    url = source.replace("tcp://", "socket://")
    return serial.serial_for_url(url, baudrate=baud, timeout=0.25, exclusive=True)


def read_lines(port: serial.SerialBase, stop: threading.Event) -> Iterator[Line]:
    """Yields lines as they come, until `stop` is set or the port has long been silent."""
    raw, heard_s = b"", time.monotonic()
    while not stop.is_set() and time.monotonic() - heard_s < REOPEN_AFTER_SILENCE_S:
        if byte := port.read(1):
            heard_s = time.monotonic()
            if byte not in _LINE_ENDS:
                raw = (raw + byte)[:LONGEST_LINE]
                continue
        line, pause_s = read_line(raw, ended=bool(byte)), time.monotonic() - heard_s
        if byte or pause_s > (WHOLE_AFTER_S if line.tag else BROKEN_AFTER_S):
            raw = b""
            if line.text:
                yield line
