"""An iCalendar file or feed (RFC 5545). A series is one record, and each overridden occurrence another."""

import re
from collections import defaultdict
from datetime import date, datetime
from pathlib import Path
from typing import Any

import httpx
from icalendar import Calendar, Component

from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.outside import network
from claimgraph.graph.spaces.sources.files import contents, opened
from claimgraph.graph.spaces.sources.items import (
    Findings,
    Item,
    Problem,
    Unchanged,
    Visit,
    digest,
    item,
    labelled,
    pieces,
)
from claimgraph.graph.spaces.sources.records import CachedPage, CalendarSettings

LARGEST_CALENDAR = 20_000_000


def check(visit: Visit, settings: CalendarSettings) -> None:
    if sum(value is not None for _, value in settings) != 1:
        raise Invalid.field("calendar", 'must have one of "path", "url" and "url_secret"')
    if settings.path:
        visit.outside.path(visit.org_id, settings.path, "calendar.path")
        opened(visit, Path(settings.path)).close()
    else:
        _feed_url(visit, settings)


def read(visit: Visit, settings: CalendarSettings) -> Findings:
    if settings.path:
        path = Path(settings.path)
        yield from _events(contents(visit, path, LARGEST_CALENDAR), f"file:{path.as_posix()}")
        return
    url = _feed_url(visit, settings)
    key = digest(str(url))
    cached = visit.pages.get(key)
    with network.client(visit.outside, largest=LARGEST_CALENDAR) as client:
        answer = client.get(url, headers={"if-none-match": cached.etag} if cached else None)
    if cached and answer.status_code == 304:
        yield Unchanged(cached.native_ids)
        return
    if answer.status_code != 200:
        advice = " Redirects are not followed: bind the new address." if answer.is_redirect else ""
        raise Unavailable(f"{url.host} answered with status {answer.status_code}.{advice}")
    visit.pages.clear()
    found = list(_events(answer.content, settings.url or f"secret:{settings.url_secret}"))
    yield from found
    ids = [each.native_id for each in found if isinstance(each, Item)]
    if len(ids) == len(found) and (etag := answer.headers.get("etag")) and etag.isascii():
        visit.pages[key] = CachedPage(etag=etag, native_ids=ids)


def _feed_url(visit: Visit, settings: CalendarSettings) -> httpx.URL:
    field = "calendar.url" if settings.url else "calendar.url_secret"
    url = settings.url or visit.outside.secret(visit.org_id, settings.url_secret or "", field)
    if url.lower().startswith("webcal:"):
        url = "https" + url[len("webcal") :]
    return network.checked_url(visit.outside, url, field)


def _events(data: bytes, where: str) -> Findings:
    series: defaultdict[str, dict[str, tuple[Component, bool]]] = defaultdict(dict)
    for calendar in _parsed(data):
        withdrawn = str(calendar.get("method", "")).upper() == "CANCEL"
        for event in calendar.walk("VEVENT"):
            if event.errors:
                name = event.errors[0][0] or "a line"
                yield Problem(
                    f'In the event "{event.get("summary") or event.get("uid")}", {name} is not valid.'
                )
                continue
            cancelled = withdrawn or str(event.get("status", "")).upper() == "CANCELLED"
            uid = str(event.get("uid") or digest(_described(event, cancelled, [])))
            occurrence = _times(event, "recurrence-id")
            rival = series[uid].get(occurrence)
            if rival is None or _revision(event) >= _revision(rival[0]):
                series[uid][occurrence] = event, cancelled
    for uid, events in series.items():
        for occurrence, (event, cancelled) in events.items():
            # An override changes what the series says about that day.
            overridden = [] if occurrence else sorted(filter(None, events))
            native_id = f"{uid}/{occurrence}" if occurrence else uid
            passages = pieces(_described(event, cancelled, overridden))
            yield item(native_id, f"{where}#{native_id}", _texts(event, "summary") or uid, passages)


def _parsed(data: bytes) -> list[Component]:
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    if data[:15].upper() != b"BEGIN:VCALENDAR" or data[-13:].upper() != b"END:VCALENDAR":
        raise Invalid("This is not a whole UTF-8 calendar, from BEGIN:VCALENDAR to END:VCALENDAR.")
    try:
        # Lines are folded by bytes, even inside a character.
        unfolded = re.sub(rb"\n[ \t]", b"", b"\n".join(data.splitlines()))
        unfolded = b"\n".join(line.rstrip() for line in unfolded.splitlines())
        unfolded.decode()
        calendars: list[Component] = list(Calendar.from_ical(unfolded, multiple=True))
    except UnicodeError:
        raise Invalid("The calendar is not UTF-8 text, as iCalendar must be.") from None
    except Exception as error:  # The parser meets malformed input with errors of many types.
        raise Invalid(f"The calendar cannot be read: {error}.") from None
    # The parser passes over whatever never ends, which would make its events look deleted.
    if sum(len(calendar.walk()) for calendar in calendars) != len(re.findall(rb"(?im)^BEGIN:", unfolded)):
        raise Invalid("The calendar cannot be read: a BEGIN has no END.")
    return calendars


def _revision(event: Component) -> tuple[int, str]:
    return max(_all(event, "sequence"), default=0), _times(event, "dtstamp")


def _described(event: Component, cancelled: bool, overridden: list[str]) -> str:
    """Leaves out what changes with each export or reply, such as DTSTAMP and who has accepted."""
    ends = _times(event, "dtend")
    all_day = ends and type(_all(event, "dtend")[0].dt) is date
    tentative = _texts(event, "status").upper() == "TENTATIVE"
    facts = {
        "Event": _texts(event, "summary") or "(no title)",
        "Status": "cancelled" if cancelled else "tentative" if tentative else None,
        "In place of": _times(event, "recurrence-id"),
        "Starts": _times(event, "dtstart"),
        "Ends before" if all_day else "Ends": ends,
        "Lasts": _times(event, "duration"),
        "Repeats": ", ".join(rule.to_ical().decode() for rule in _all(event, "rrule")),
        "Also on": _times(event, "rdate"),
        "Except on": _times(event, "exdate"),
        "Changed on": ", ".join(overridden),
        "Location": _texts(event, "location"),
        "Organizer": _texts(event, "organizer"),
        "Attendees": _texts(event, "attendee"),
    }
    return f"{labelled(facts)}\n\n{_texts(event, 'description')}"


def _all(event: Component, name: str) -> list[Any]:
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]


def _texts(event: Component, name: str) -> str:
    return ", ".join(sorted(str(value).removeprefix("mailto:") for value in _all(event, name)))


def _times(event: Component, name: str) -> str:
    return ", ".join(
        sorted(
            _spelt(each.dt, value.params.get("tzid"))
            for value in _all(event, name)
            for each in getattr(value, "dts", [value])
        )
    )


def _spelt(when: object, zone: str | None) -> str:
    """As the calendar gives it, since a series keeps its local time when the clocks change."""
    if isinstance(when, tuple):
        return " to ".join(_spelt(part, zone) for part in when)
    if isinstance(when, datetime):
        local = when.replace(tzinfo=None).isoformat(" ", "seconds" if when.second else "minutes")
        return f"{local} {zone or when.tzname() or 'local time'}"
    return str(when)
