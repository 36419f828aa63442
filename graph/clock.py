"""Instants. They are kept as UTC text with milliseconds, which sorts as time does."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta


def instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def now() -> str:
    return instant(datetime.now(UTC))


def shifted(at: str, by: timedelta) -> str:
    return instant(datetime.fromisoformat(at) + by)


def parse_instant(text: str) -> str:
    """Read an ISO 8601 time. A bare date is midnight UTC; a time with no zone is ambiguous."""
    with suppress(ValueError):
        return instant(datetime.combine(date.fromisoformat(text), time(), UTC))
    try:
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo is not None:
            return instant(moment)
    except (ValueError, OverflowError):
        hint = ' (in a URL, write "+" as %2B)' if " " in text else ""
        raise ValueError(f"must be an ISO 8601 time, such as 2026-03-04T05:06:07Z{hint}") from None
    raise ValueError('needs a time zone, such as "Z" or "+02:00"')
