"""One call to a provider. It is made between transactions, and whatever goes wrong is its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from claimgraph.graph.errors import Refusal
from claimgraph.graph.extraction import prompt
from claimgraph.graph.extraction.prompt import Suggestion, Unusable
from claimgraph.graph.extraction.records import Problem
from claimgraph.graph.extraction.rules import Passage
from claimgraph.graph.inputs import json_text
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.work.routing.availability import credentials
from claimgraph.graph.work.routing.records import Provider

LARGEST_REPLY = 256_000
BYTES_PER_TOKEN = 4
"""For a provider that does not say what it used, which would otherwise never reach its quota."""


@dataclass(slots=True)
class Result:
    problem: Problem | None = None
    detail: str | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    tokens: int = 0
    retry_after: int | None = None


class _Message(BaseModel, defer_build=True):
    content: str | None = None


class _Choice(BaseModel, defer_build=True):
    message: _Message
    finish_reason: Any = None


class _Completion(BaseModel, defer_build=True):
    choices: Annotated[list[_Choice], Field(min_length=1)]


class _Usage(BaseModel, defer_build=True):
    total_tokens: Annotated[int, Field(ge=1, le=10**6)]


class _Bill(BaseModel, defer_build=True):
    usage: _Usage


def ask(outside: Outside, org_id: str, provider: Provider, model: str, passages: Sequence[Passage]) -> Result:
    from claimgraph.graph.outside import network  # httpx is slow to load.

    body = prompt.request(model, passages)
    try:
        with network.client(outside, seconds=outside.extraction_seconds, largest=LARGEST_REPLY) as client:
            answer = client.post(
                f"{provider.base_url.rstrip('/')}/chat/completions",
                json=body,
                headers=credentials(outside, org_id, provider),
            )
    except Refusal as refusal:
        if isinstance(refusal, network.Unreachable) and refusal.connected:
            return Result("unfinished", refusal.message, tokens=_tokens(json_text(body).encode(), b""))
        return Result("unreachable", refusal.message)
    except UnicodeEncodeError:
        return Result("unreachable", "The secret holds a character that HTTP forbids.")
    # An error's body is not kept: it may quote the key.
    if answer.status_code == 429:
        seconds = network.retry_after(answer)
        return Result("rate_limited", "The provider answered 429, too many requests.", retry_after=seconds)
    if not answer.is_success:
        problem: Problem = "bad_request" if answer.status_code in (400, 413) else "refused"
        return Result(problem, f"The provider answered {answer.status_code}.")
    tokens = _tokens(answer.request.content, answer.content)
    try:
        return Result(suggestions=prompt.suggestions(_content(answer.content), len(passages)), tokens=tokens)
    except Unusable as unusable:
        return Result(unusable.problem, str(unusable), tokens=tokens)


def _content(body: bytes) -> str:
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise Unusable("malformed", "The reply is not a chat completion.") from None
    if choice.finish_reason == "length":
        raise Unusable("malformed", "The model ran out of tokens. Give it fewer observations at a time.")
    return choice.message.content or ""


def _tokens(sent: bytes, received: bytes) -> int:
    try:
        return _Bill.model_validate_json(received).usage.total_tokens
    except ValidationError:
        return (len(sent) + len(received)) // BYTES_PER_TOKEN
