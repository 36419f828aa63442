import pytest

from tests.spaces.bound import Bound, BoundOutside
from tests.stand_in import stand_in

SERIES = """UID:firing
SUMMARY:Glaze firing\\, café
DTSTAMP:20260101T000000Z
DTSTART;TZID=Europe/Berlin:20260302T100000
DURATION:PT2H
RRULE:FREQ=WEEKLY;COUNT=6
EXDATE;TZID=Europe/Berlin:20260316T100000,20260323T100000
DESCRIPTION:Bring gloves.\\nAnd cones."""
MOVED = """UID:firing
RECURRENCE-ID;TZID=Europe/Berlin:20260309T100000
SUMMARY:Glaze firing
DTSTART:20260310T130000Z"""
FAIR = "UID:fair\nSUMMARY:Fair\nDTSTART;VALUE=DATE:20260501\nDTEND;VALUE=DATE:20260502"


def calendar(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\n{event}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{body}END:VCALENDAR\n".replace("\n", "\r\n").encode()


@pytest.fixture
def file(notes):
    (notes / "studio.ics").write_bytes(calendar(SERIES, FAIR))
    return notes / "studio.ics"


@pytest.fixture
def bound(owner, file):
    bound = Bound(owner, calendar={"path": "notes/studio.ics"})
    assert bound.counts() == ("complete", {"added": 2})
    return bound


def test_an_event_is_read_as_the_calendar_gives_it(bound):
    assert bound.texts() == {
        "firing": [
            "Event: Glaze firing, café\nStarts: 2026-03-02 10:00 Europe/Berlin\nLasts: 2:00:00\n"
            "Repeats: FREQ=WEEKLY;COUNT=6\n"
            "Except on: 2026-03-16 10:00 Europe/Berlin, 2026-03-23 10:00 Europe/Berlin\n\n"
            "Bring gloves.\nAnd cones."
        ],
        "fair": ["Event: Fair\nStarts: 2026-05-01\nEnds before: 2026-05-02"],
    }


@pytest.mark.parametrize("ending", [b"\n", b"\r"])
def test_exporting_again_changes_nothing(bound, file, ending):
    again = calendar(FAIR, SERIES.replace("20260101T", "20260202T")).replace(b"\xc3\xa9", b"\xc3\r\n \xa9")
    file.write_bytes(b"\xef\xbb\xbf" + again.replace(b"\r\n", ending))
    assert bound.counts() == ("complete", {})


def test_an_override_is_its_own_record_and_makes_the_series_stale(bound, file):
    series, _ = bound.claim_on("Glaze firing"), bound.claim_on("Fair")
    file.write_bytes(calendar(MOVED, SERIES, FAIR))
    assert bound.counts() == ("complete", {"added": 1, "changed": 1})
    assert "Starts: 2026-03-10 13:00 UTC" in bound.texts()["firing/2026-03-09 10:00 Europe/Berlin"][0]
    assert bound.stale_claims() == [series]


@pytest.mark.parametrize(
    "cancelled",
    [
        calendar(SERIES, f"{FAIR}\nSEQUENCE:10\nSTATUS:CANCELLED", f"{FAIR}\nSEQUENCE:9"),
        calendar(SERIES) + calendar(FAIR, head="METHOD:CANCEL\n"),
    ],
    ids=["status", "method"],
)
def test_a_cancellation_makes_the_event_stale_and_is_itself_evidence(bound, file, cancelled):
    claim = bound.claim_on("Fair")
    file.write_bytes(cancelled)
    assert bound.counts() == ("complete", {"changed": 1})
    assert ("Status: cancelled" in bound.texts()["fair"][0], bound.stale_claims()) == (True, [claim])


@pytest.mark.parametrize(
    "broken",
    [
        b"",
        b"<html>Sign in</html>",
        calendar(SERIES, FAIR)[:-40],
        calendar(SERIES) + calendar(FAIR)[:-15],
        calendar(SERIES) + calendar(FAIR).replace(b"END:VEVENT\r\n", b""),
        calendar(SERIES, FAIR.replace("20260501", "May")),
        calendar(SERIES, FAIR.replace("UID:", "UID ")),
        calendar(SERIES, FAIR).decode().encode("cp1252"),
    ],
    ids=["empty", "page", "cut", "second cut", "unclosed", "date", "line", "encoding"],
)
def test_a_broken_calendar_changes_nothing(bound, file, broken):
    file.write_bytes(broken)
    outcome, counts = bound.counts()
    assert (outcome != "complete", counts) == (True, {})


def test_a_private_feed_is_fetched_only_when_changed_and_its_address_is_never_shown(
    graph, owner, monkeypatch
):
    feed = {"status": 200, "etag": '"1"', "body": calendar(SERIES, FAIR)}

    def answer(request):
        unchanged = feed["status"] == 200 and request.headers["if-none-match"] == feed["etag"]
        return (304, {}, b"") if unchanged else (feed["status"], {"etag": feed["etag"]}, feed["body"])

    with stand_in(answer) as server:
        secrets = {"diary": f"{server.url}/hush-hush.ics"}
        bound = BoundOutside(graph, owner, monkeypatch, secrets, calendar={"url_secret": "diary"})
        assert bound.counts() == ("complete", {"added": 2})
        assert (bound.sync()["unchanged"], server.requests[-1].headers["if-none-match"]) == (2, '"1"')
        feed.update(status=500)
        assert bound.counts() == ("failed", {})
        assert "hush" not in str([bound.read(), bound.records(), bound.observations()])
        feed.update(status=200, etag='"2"', body=calendar(SERIES))
        assert bound.counts() == ("complete", {"gone": 1})


def test_spaces_at_the_ends_of_lines_change_nothing(bound, file):
    before = bound.texts()
    file.write_bytes(file.read_bytes().replace(b"\r\n", b" \t\r\n"))
    assert bound.counts() == ("complete", {})
    assert bound.texts() == before
