import pytest

from claimgraph.graph.notifications.policy import first_allowed
from claimgraph.graph.notifications.records import PolicyFields, QuietHours
from tests.client import refusal


@pytest.mark.parametrize(
    ("start", "end", "zone", "at", "expected"),
    [
        ("22:00", "7:00", "Asia/Tokyo", "2026-03-04T12:59", "2026-03-04T12:59"),
        ("22:00", "7:00", "Asia/Tokyo", "2026-03-04T13:00", "2026-03-04T22:00"),
        ("22:00", "7:00", "Asia/Tokyo", "2026-03-04T21:00", "2026-03-04T22:00"),
        ("22:00", "7:00", "Asia/Tokyo", "2026-03-04T22:00", "2026-03-04T22:00"),
        ("12:00", "14:00", "Asia/Kolkata", "2026-03-04T07:00", "2026-03-04T08:30"),
        # The nights on which New York's clocks go forward and back.
        ("22:00", "07:00", "America/New_York", "2026-03-08T04:00", "2026-03-08T11:00"),
        ("22:00", "07:00", "America/New_York", "2026-11-01T03:00", "2026-11-01T12:00"),
        ("22:00", "01:30", "America/New_York", "2026-11-01T06:10", "2026-11-01T06:30"),
    ],
)
def test_quiet_hours_end_by_the_local_clock(start, end, zone, at, expected):
    policy = PolicyFields(quiet_hours=QuietHours(start=start, end=end, time_zone=zone))
    assert first_allowed(policy, "outcome", f"{at}:00.000Z") == f"{expected}:00.000Z"
    assert first_allowed(policy, "security_or_budget", f"{at}:00.000Z") == f"{at}:00.000Z"


@pytest.mark.parametrize(
    "wrong",
    [
        {"time_zone": "Mars/Olympus"},
        {"time_zone": "../UTC"},
        {"time_zone": "Europe"},
        {"start": "24:00"},
        {"end": "22:00"},
    ],
    ids=str,
)
def test_bad_quiet_hours_are_refused_by_name(owner, wrong):
    hours = {"start": "22:00", "end": "07:00", "time_zone": "UTC"} | wrong
    assert f"quiet_hours.{next(iter(wrong))}" in refusal(
        owner.post("/v1/notification-policy", quiet_hours=hours), 400
    )
