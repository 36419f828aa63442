"""Instants. They are kept as UTC text with milliseconds, which sorts as time does."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

# Python alone takes any character between date and time, and reads the fraction of "05.5" as seconds.
_DATE_AND_TIME = re.compile(r"[\d-]+[T ]\d\d(:?\d\d(:?\d\d([.,]\d+)?)?)?( ?(Z|[+-][\d:]+))?", re.IGNORECASE)
_AS_KEPT = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d\.\d{3}Z")


def instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def now() -> str:
    return instant(datetime.now(UTC))


def shifted(at: str, by: timedelta) -> str:
    return instant(datetime.fromisoformat(at) + by)


def parse_instant(text: str) -> str:
    """Read an ISO 8601 time. A bare date is midnight UTC; a time with no zone is ambiguous."""
    # An import reads several of these for each record.
    if _AS_KEPT.fullmatch(text):
        try:
            datetime.fromisoformat(text)
            return text
        except ValueError:
            pass
    with suppress(ValueError):
        return instant(datetime.combine(date.fromisoformat(text), time(), UTC))
    hint = ' (in a URL, write "+" as %2B)' if " " in text else ""
    problem = f"must be an ISO 8601 time, such as 2026-03-04T05:06:07Z{hint}"
    if _DATE_AND_TIME.fullmatch(text):
        with suppress(ValueError, OverflowError):
            if (moment := datetime.fromisoformat(text.upper())).tzinfo:
                return instant(moment)
            problem = 'needs a time zone, such as "Z" or "+02:00"'
    raise ValueError(problem)
