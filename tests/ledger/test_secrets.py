import pytest

from claimgraph.graph.ledger.secrets import redact

FILLER = "a1B2" * 8


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (f"use claimgraph_sk_{FILLER} here", "use [redacted] here"),
        (f"ghp_{FILLER}, sk-{FILLER}", "[redacted], [redacted]"),
        ("AKIA" + "A1" * 8, "[redacted]"),
        ("eyJhbGciOi.eyJzdWIiOi.c2ln", "[redacted]"),
        ("sent Bearer abc.123 twice", "sent Bearer [redacted] twice"),
        ("curl -H 'Authorization: Basic dTpw' x", "curl -H 'Authorization: [redacted]' x"),
        ("postgres://ana:p@ss@db.example/kiln", "postgres://ana:[redacted]@db.example/kiln"),
        ("https://x.example/?token=abc&page=2", "https://x.example/?token=[redacted]&page=2"),
        ('DB_PASSWORD="two words" make', "DB_PASSWORD=[redacted] make"),
        ("login --password hunter2 -v", "login --password [redacted] -v"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n[redacted]\nb"),
        ("-----BEGIN PRIVATE KEY-----\nMII, cut short", "[redacted]"),
        (
            {"a": [{"accessToken": "x", "max_tokens": 5}]},
            {"a": [{"accessToken": "[redacted]", "max_tokens": 5}]},
        ),
        (
            {"password": 1234, "credentials": {"pin": "1"}},
            {"password": "[redacted]", "credentials": {"pin": "[redacted]"}},
        ),
        (["login", "--token", "x"], ["login", "--token", "[redacted]"]),
        ({"name": "X-Api-Key", "value": "x"}, {"name": "X-Api-Key", "value": "[redacted]"}),
        ({f"ghp_{FILLER}": 1, f"gho_{FILLER}": 2}, {"[redacted]": 1, "[redacted] 1": 2}),
    ],
)
def test_a_credential_is_taken_out_once(given, kept):
    assert redact(given) == (kept, True)
    assert redact(kept) == (kept, False)


@pytest.mark.parametrize(
    "given",
    [
        "The bearer of bad news forgot the password.",
        "task-0123456789abcdef0123 at https://example.com:8443/a@b and ssh://git@example.com",
        {"token_count": 3, "idempotency_key": "k", "author": "ana", "secret": False, "token": None},
        [1.5, None, "", {}],
    ],
)
def test_anything_else_is_left_alone(given):
    assert redact(given) == (given, False)


@pytest.mark.parametrize("piece", ["eyJ", "sk", "://:", "--", "token ", "-----BEGIN ", "bearer ", "a", " "])
def test_a_long_run_of_near_misses_is_read_to_its_end(piece):
    assert redact(piece * 100_000 + "\n. password=x")[0].endswith("password=[redacted]")
