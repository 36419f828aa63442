"""A bundle's layout, and the checking of one, which needs no store. docs/audits.md describes both."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

import orjson
from pydantic import StringConstraints, ValidationError, field_validator

from claimgraph.graph.access.caller import View
from claimgraph.graph.audit import merkle
from claimgraph.graph.audit.accounts import edge_name, is_sound
from claimgraph.graph.audit.checkpoints import Checkpoint, Count
from claimgraph.graph.audit.faults import Fault, Faults
from claimgraph.graph.audit.ledger_tree import leaf, split
from claimgraph.graph.audit.signing import Hash, Hex, Part, Signed
from claimgraph.graph.errors import Invalid
from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import Edge, Event

S = TypeVar("S", bound=Signed)

PROVES = (
    "Each record and link was in the ledger that this key signed, exactly as shown and dated as shown.",
    "Nothing in the bundle was changed, added or removed after it was signed.",
)
DOES_NOT_PROVE = (
    "That it is complete. Records hidden from the requester are left out, and so could others be.",
    "That no record had been replaced, and no link withdrawn, by the time asked about.",
    "That the dates are right, or that history was not rewritten before it was signed. "
    "Only a checkpoint that you have kept since then can show that, held against the store.",
    "That anything the records say is true.",
)


class ProvenRecord(Part, frozen=True):
    label: Annotated[str, StringConstraints(pattern="^[A-Za-z]+$")]
    body: str
    salt: Hex
    began: Count

    @field_validator("body")
    @classmethod
    def _has_an_id(cls, body: str) -> str:
        if not (isinstance(fields := orjson.loads(body), dict) and isinstance(fields.get("id"), str)):
            raise ValueError("must be a JSON object with an id")
        return body

    @cached_property
    def fields(self) -> dict[str, Any]:
        return dict(orjson.loads(self.body))

    @property
    def name(self) -> str:
        return str(self.fields["id"])

    @property
    def placements(self) -> list[tuple[int, bytes]]:
        salt = bytes.fromhex(self.salt)
        return chain.placements(salt, chain.version_digest(salt, self.label, self.body), self.began)


class ProvenEdge(Part, frozen=True):
    source: str
    type: str
    target: str
    properties: str | None
    salt: Hex
    began: Count

    @property
    def edge(self) -> Edge:
        return Edge(self.source, self.type, self.target, self.properties)

    @property
    def name(self) -> str:
        return edge_name(self.edge)

    @property
    def placements(self) -> list[tuple[int, bytes]]:
        salt = bytes.fromhex(self.salt)
        return chain.placements(salt, chain.link_digest(salt, self.edge), self.began)


class Details(Part, frozen=True):
    """The rest of an event."""

    kind: str
    actor_id: str
    resource_type: str
    resource_id: str
    visibility: str
    payload: str | None
    causation_id: str | None
    correlation_id: str | None
    previous: Hash


class ProvenEvent(Part, frozen=True):
    sequence: Count
    at: str
    hash: Hash
    digests: Hex
    proof: list[Hash]
    details: Details | None


class Bundle(Signed, frozen=True):
    format: Literal["claimgraph-bundle-1"]
    record_id: str
    known_at: str
    view: View
    truncated: bool
    checkpoint: Checkpoint
    records: list[ProvenRecord]
    withheld: list[str]
    """Records of the lineage whose bodies name something that the requester may not see."""
    edges: list[ProvenEdge]
    events: list[ProvenEvent]


@dataclass(slots=True)
class BundleVerification:
    intact: bool
    record_id: str
    known_at: str
    view: View
    truncated: bool
    checkpoint: Checkpoint
    records: int
    withheld: int
    edges: int
    erased: int
    fault_count: int
    faults: list[Fault]
    proves: tuple[str, ...]
    does_not_prove: tuple[str, ...] = DOES_NOT_PROVE


def parse(model: type[S], data: bytes, name: str) -> S:
    try:
        return model.model_validate_json(data)
    except ValidationError as invalid:
        errors = invalid.errors()
        error = next((each for each in errors if each["loc"] == ("format",)), errors[0])
        cause = ": ".join(filter(None, [".".join(map(str, error["loc"])), error["msg"]]))
        raise Invalid(f"{name} is not a whole {model.__name__.lower()} ({cause}).") from None


def checkpoint_in(data: bytes, name: str) -> Checkpoint:
    """From a checkpoint's own file, or from a bundle."""
    return parse(Bundle, data, name).checkpoint if b'"checkpoint"' in data else parse(Checkpoint, data, name)


def verify_bundle(bundle: Bundle, public_key: bytes) -> BundleVerification:
    faults, checkpoint = Faults(), bundle.checkpoint
    for name, document in (("the checkpoint", checkpoint), ("the bundle", bundle)):
        if not document.is_signed_by(public_key):
            faults.add(None, name, "was altered, or was not signed with this key")
    events = {event.sequence: event for event in bundle.events}
    held = {(event.sequence, each) for event in bundle.events for each in split(bytes.fromhex(event.digests))}
    for event in bundle.events:
        for problem in _event_problems(event, checkpoint):
            faults.add(event.sequence, f"event {event.sequence}", problem)
    erased = 0
    items: list[ProvenRecord | ProvenEdge] = [*bundle.records, *bundle.edges]
    for item in items:
        placed = item.placements
        erased += len(placed) > 1
        if not (is_sound(bytes.fromhex(item.salt), placed) and held.issuperset(placed)):
            faults.add(item.began, item.name, "is not as its event wrote it")
        elif events[item.began].at > bundle.known_at:
            faults.add(item.began, item.name, f"was not yet known at {bundle.known_at}")
    present = {record.name for record in bundle.records}.union(bundle.withheld)
    named = {bundle.record_id}.union(*[(edge.source, edge.target) for edge in bundle.edges])
    for record_id in sorted(named - present):
        faults.add(None, record_id, "is missing from the bundle")
    return BundleVerification(
        not faults.count,
        bundle.record_id,
        bundle.known_at,
        bundle.view,
        bundle.truncated,
        checkpoint,
        len(bundle.records),
        len(bundle.withheld),
        len(bundle.edges),
        erased,
        faults.count,
        faults.earliest,
        () if faults.count else PROVES,
    )


def _event_problems(event: ProvenEvent, checkpoint: Checkpoint) -> Iterator[str]:
    digests, event_hash = bytes.fromhex(event.digests), bytes.fromhex(event.hash)
    node, proof = leaf(event.sequence, event.at, event_hash, digests), list(map(bytes.fromhex, event.proof))
    if not merkle.includes(bytes.fromhex(checkpoint.root), checkpoint.size, event.sequence - 1, node, proof):
        yield "is not in the ledger that the checkpoint signs"
    if event.details:
        rest = event.details.model_dump()
        rest["previous"] = bytes.fromhex(event.details.previous)
        if chain.event_hash(Event(event.sequence, event.at, digests=digests, **rest)) != event_hash:
            yield "has details that do not give its hash"
