"""Whatever is put wherever in a request, the answer is a result or a refusal, and never a failure."""

import json
import re

import pytest

from claimgraph.api.routes import ROUTES
from tests.client import cited, data, observation, refusal

UNSTORABLE = ["a\0b", "a\ud800"]
VALUES = [*UNSTORABLE, "'\"`$x AND * -/🔥{0}%s", "a" * 40_000, 10**400, float("nan"), [None], {"\udc00": 1}]
IN_URLS = ["%00", "%ED%A0%80", "%FF", "%27%22%60%2F*%F0%9F%94%A5", "9" * 150, "9" * 5000]


def replacements(body, value):
    """The body with each of its parts replaced in turn, and with the value as a name in each object."""
    if isinstance(body, dict):
        if isinstance(value, str):
            yield body | {value: 1}
        for name, part in body.items():
            yield from (body | {name: new} for new in (value, *replacements(part, value)))
    elif isinstance(body, list):
        yield from ([new] for new in (value, *replacements(body[0], value)))


def bodies(owner):
    source = owner.observe()
    old, new = owner.claim(source), owner.claim(source, statement="The kiln reaches cone 9.")
    place = dict.fromkeys(["project_id", "workspace_id"])
    claim = {"kind": "decision", "statement": "Fire it.", "sources": cited(supports=[source])}
    claim |= dict.fromkeys(["confidence", "valid_to", "observer_id"])
    claim |= {"attribute": "cone", "value": 8, "metadata": {"a": [1]}}
    member = {"principal_id": "ada", "principal_kind": "human"}
    return {
        "/v1/observations": observation(
            source={"type": "a", "ref": "b", "id": "c"}, run_id="d", metadata={"a": [1]}, **place
        ),
        "/v1/consolidations": {"subject_id": "kiln", "claims": [claim], **place},
        f"/v1/claims/{old}/supersede": {
            "expected_version": 1,
            "superseded_by": new,
            "reason": "Hotter.",
            "dry_run": True,
        },
        "/v1/keys": {"label": "a", "scopes": ["*"], "expires_at": None, **member},
        "/v1/memberships": {"role": "member", "workspace_id": None, **member},
        "/v1/workspaces": {"name": "Glaze"},
        "/v1/projects/resolve": {"reference": "acme/kiln", "create": True},
    }


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_no_value_in_a_body_causes_a_failure(owner, value):
    for path, body in bodies(owner).items():
        for n, changed in enumerate(replacements(body, value)):
            headers = {"idempotency-key": f"{path}{n}"}
            response = owner.request("POST", path, headers, content=json.dumps(changed))
            assert response.status_code < 500, (path, changed)


@pytest.mark.parametrize("text", UNSTORABLE, ids=["NUL", "lone surrogate"])
def test_text_that_cannot_be_stored_is_refused_by_name_wherever_it_is(owner, text):
    source = cited(supports=[owner.observe()])
    cause = "NUL" if "\0" in text else "lone surrogate"
    for field, value in [("value", text), ("metadata", {"a": [text]}), ("metadata", {"a": {text: 1}})]:
        claim = {"kind": "decision", "statement": "Fire it.", "sources": source, field: value}
        body = json.dumps({"subject_id": "kiln", "claims": [claim]})
        message = refusal(owner.request("POST", "/v1/consolidations", content=body), 400)
        assert f'"claims[0].{field}"' in message
        assert cause in message


def test_metadata_may_spell_out_an_escape(owner):
    metadata = {"pattern": r"\u0000"}
    assert data(owner.get(f"/v1/observations/{owner.observe(metadata=metadata)}"))["metadata"] == metadata


@pytest.mark.parametrize("text", IN_URLS, ids=range(len(IN_URLS)))
def test_no_id_or_query_causes_a_failure(owner, text):
    claim_id, authorized = owner.claim(owner.observe()), {"authorization": f"Bearer {owner.secret}"}
    for route in ROUTES:
        paths = [re.sub("{.*?}", text, route.path)]
        usual = re.sub("{.*?}", claim_id, route.path)
        paths += [f"{usual}?{name}={text}" for name in (text, *getattr(route.query, "model_fields", ()))]
        for path in paths:
            # Only the status is read, since a stream has no end.
            with owner.http.stream(route.method, path, content="{}", headers=authorized) as response:
                assert response.status_code < 500, path


@pytest.mark.parametrize("value", [b"\xed\xa0\x80", b"\xff\xfe", b"a\tb", b"a" * 20_000], ids=range(4))
def test_no_header_causes_a_failure(owner, value):
    refusal(owner.request("GET", "/v1/principal", {"authorization": b"Bearer " + value}), 401)
    headers = {"idempotency-key": value, "content-type": value}
    data(owner.request("POST", "/v1/observations", headers, json=observation()), 201)
