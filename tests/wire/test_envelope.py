"""The shape of answers, and the order in which a request is checked."""

import re

import pytest

from claimgraph.graph.evidence import observations
from tests.client import data, observation, refusal

MEBIBYTE = 1_048_576


@pytest.mark.parametrize(("path", "part"), [("/v1/principal", "data"), ("/v1/nothing", "error")])
def test_every_answer_has_the_envelope_and_its_headers(owner, path, part):
    response = owner.get(path)
    assert set(response.json()) == {part, "meta"}
    assert re.fullmatch("req_[0-9a-f]{32}", response.headers["x-request-id"])
    assert response.json()["meta"]["request_id"] == response.headers["x-request-id"]
    assert response.headers["content-type"] == "application/json; charset=utf-8"
    assert response.headers["cache-control"] == "no-store"


def test_checks_run_as_path_method_key_scope_body(http, owner):
    reader = owner.colleague(["claims:read"])
    answers = [
        http.put("/v1/nothing", content="{"),
        http.put("/v1/consolidations", content="{"),
        http.post("/v1/consolidations", content="{"),
        reader.request("POST", "/v1/consolidations", content="{"),
        owner.request("POST", "/v1/consolidations", content="{"),
    ]
    assert [(answer.status_code, answer.json()["error"]["code"]) for answer in answers] == [
        (404, "NOT_FOUND"),
        (405, "METHOD_NOT_ALLOWED"),
        (401, "UNAUTHENTICATED"),
        (403, "FORBIDDEN"),
        (400, "VALIDATION_ERROR"),
    ]
    assert "claims:write" in refusal(answers[3], 403)


@pytest.mark.parametrize("path", ["/v1/principal", "/healthz", "/openapi.json"])
def test_a_wrong_method_is_told_the_right_ones(http, path):
    response = http.post(path)
    assert "GET" in refusal(response, 405)
    assert "allow" not in response.headers
    assert http.head(path).status_code == 405


def test_empty_path_segments_are_harmless(owner):
    assert data(owner.get("/v1//principal/"))["key_id"] == owner.key_id


def test_health_checks_need_no_key(http):
    health, readiness = data(http.get("/healthz")), data(http.get("/readyz"))
    assert (health["status"], readiness["ready"]) == ("ok", True)
    assert (health["runtime"], health["revision"]) == (readiness["runtime"], readiness["revision"])


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MEBIBYTE, 201), (MEBIBYTE + 1, 413)])
def test_a_body_may_be_one_mebibyte(owner, size, status, chunked):
    body = b'{"name": "Glaze"}'.ljust(size)
    response = owner.request("POST", "/v1/workspaces", content=iter([body]) if chunked else body)
    assert response.status_code == status


def test_an_unexpected_failure_gives_no_detail(owner, monkeypatch, caplog):
    def broken(*_):
        raise RuntimeError("the kiln door")

    monkeypatch.setattr(observations, "append", broken)
    response = owner.post("/v1/observations", observation())
    assert "kiln door" not in refusal(response, 500)
    assert response.headers["x-request-id"] in caplog.text
