"""A server's log: one JSON object a line, on standard error, with none of users' text.

An exception's message and a library's arguments can quote a request, so neither is ever written.
"""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from traceback import walk_tb
from typing import Any

import orjson

from claimgraph.graph.clock import instant

FIELDS = ("request_id", "operation", "status", "milliseconds")
"""What a caller may add through `extra`."""
MOST_CAUSES = 10
_WITH_FIXED_MESSAGES = ("claimgraph", "uvicorn")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": instant(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "at": f"{record.module}:{record.lineno}",
        }
        if record.name.partition(".")[0] in _WITH_FIXED_MESSAGES and isinstance(record.msg, str):
            entry["message"] = record.msg.partition("\n")[0]
            if isinstance(record.args, tuple) and record.args:
                entry["arguments"] = [a if type(a) in (int, float) else type(a).__name__ for a in record.args]
        entry |= {name: vars(record)[name] for name in FIELDS if name in vars(record)}
        if record.exc_info:
            entry["exceptions"] = list(_causes(record.exc_info[1]))
        return orjson.dumps(entry).decode()


def _causes(error: BaseException | None) -> Iterator[dict[str, object]]:
    for _ in range(MOST_CAUSES):
        if error is None:
            return
        frames = [
            f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
            for frame, line in walk_tb(error.__traceback__)
        ]
        yield {"type": f"{type(error).__module__}.{type(error).__qualname__}", "frames": frames}
        error = error.__cause__ or error.__context__


def configuration(*, access_log: bool) -> dict[str, Any]:
    """For `logging.config.dictConfig`, which uvicorn applies in each of its processes."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.JsonLines"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "claimgraph.access": {"level": "INFO" if access_log else "WARNING"},
            # The driver warns at each retry of an outage that the store reports once.
            "neo4j": {"level": "CRITICAL"},
        },
    }
