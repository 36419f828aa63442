"""From a line to the record that it describes. Nothing here touches the store."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from claimgraph.graph.access.records import ApiKey, Membership, Workspace
from claimgraph.graph.errors import Refusal
from claimgraph.graph.evidence.citations import citing
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.formats.titen.authors import Authors
from claimgraph.graph.formats.titen.lines import (
    ClaimLine,
    Header,
    KeyLine,
    MembershipLine,
    ObservationLine,
    ProjectLine,
    SourceLine,
)
from claimgraph.graph.formats.titen.reading import Numbered, on_line
from claimgraph.graph.inputs import json_text
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.projects import repository_project
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record

L = TypeVar("L")
R = TypeVar("R", bound=Record)


class Entry(NamedTuple, Generic[L, R]):
    number: int
    line: L
    record: R
    """A claim still has the standing that its line gave it."""
    edges: Sequence[Edge] = ()
    """One for each of a claim's sources, in the line's order."""


AnyEntry = Entry[Any, Any]
ClaimEntry = Entry[ClaimLine, Claim]


def entry_for(numbered: Numbered, authors: Authors) -> AnyEntry:
    number, line, header = numbered
    try:
        if type(line) is ObservationLine:
            return Entry(number, line, _observation(line, header, authors))
        if type(line) is ClaimLine:
            edges = [_edge(line, n, source, header, authors) for n, source in enumerate(line.sources)]
            return Entry(number, line, _claim(line, header, authors), edges)
        if type(line) is KeyLine:
            return Entry(number, line, _record(ApiKey, line, scopes=list(dict.fromkeys(line.scopes.split()))))
        if type(line) is MembershipLine:
            member = authors.author(header, line.principal_id, line.type, "principal_id")
            return Entry(number, line, _record(Membership, line, principal_id=member))
        if type(line) is ProjectLine:
            return Entry(number, line, _space(line, header, authors))
        return Entry(number, line, _record(Workspace, line))
    except Refusal as refusal:
        raise on_line(number, refusal) from None


def _record(model: type[R], line: object, **fields: object) -> R:
    """A record takes the line's fields of the same names, and passes over the rest."""
    record: R = model.__pydantic_validator__.validate_python(line.__dict__ | fields)
    return record


def _space(line: ProjectLine, header: Header, authors: Authors) -> Space:
    project = repository_project(line.id, line.reference, authors.importer_id, line.created_at)
    if line.space is None:
        return project
    private = line.space.visibility == "private"
    return project.but(
        **dict(line.space) | {"draws_on": []},
        reference=None if line.reference == line.id.lower() else line.reference,
        workspace_id=line.workspace_id,
        actor_id=authors.author(header, line.actor_id, line.type) if private else authors.importer_id,
    )


def _observation(line: ObservationLine, header: Header, authors: Authors) -> Observation:
    erased = line.erased
    retractions = [
        dict(each, actor_id=authors.decider(header, each.actor_id, line.type, f"retractions[{n}].actor_id"))
        for n, each in enumerate(line.retractions or ())
    ]
    return _record(
        Observation,
        line,
        actor_id=authors.author(header, line.actor_id, line.type),
        content=REDACTED if erased else line.content,
        metadata=None if erased or line.metadata is None else json_text(line.metadata),
        retractions=retractions or None,
        purged=erased or None,
    )


def _claim(line: ClaimLine, header: Header, authors: Authors) -> Claim:
    return _record(
        Claim,
        line,
        actor_id=authors.author(header, line.actor_id, line.type),
        decided_by=line.decided_by and authors.decider(header, line.decided_by, line.type, "decided_by"),
        ceiling=line.ceiling or line.trust,
        metadata=None if line.metadata is None else json_text(line.metadata),
    )


def _edge(claim: ClaimLine, n: int, source: SourceLine, header: Header, authors: Authors) -> Edge:
    attached_at = None if source.created_at == claim.created_at else source.created_at
    if not (attached_at or source.dismissed or source.echo) and source.metadata is None:
        return citing(source.id, source.relation, claim.id)
    dismissed, field = source.dismissed, f"sources[{n}].dismissed.actor_id"
    return citing(
        source.id,
        source.relation,
        claim.id,
        echo=source.echo,
        created_at=attached_at,
        metadata=None if source.metadata is None else json_text(source.metadata),
        dismissed_by=authors.decider(header, dismissed.actor_id, claim.type, field) if dismissed else None,
        dismissed_at=dismissed.dismissed_at if dismissed else None,
        dismissed_because=dismissed.reason if dismissed else None,
    )
