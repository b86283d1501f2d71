"""The service's log: plain lines at a terminal, and one JSON object a line anywhere else."""

import json
import logging
import sys
from datetime import UTC, datetime

CHATTY_LOGGERS = ("alembic", "numba", "python_multipart", "uvicorn")
URL_LOGGERS = ("apprise", "httpcore", "httpx")  # a receiver's URL can hold its token


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")
    handler.setFormatter(plain if sys.stderr.isatty() else JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in CHATTY_LOGGERS:
        logging.getLogger(name).setLevel(logging.WARNING)
    for name in URL_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
