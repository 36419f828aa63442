"""Which entries an importer may bring in, and which of those are new."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.keys import require_may_issue
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.access.records import Workspace
from claimgraph.graph.access.workspaces import MANAGERS, require_may_grant
from claimgraph.graph.errors import Conflict, OutOfReach, Refusal, UnresolvedReference
from claimgraph.graph.evidence.citations import citations_in, with_sources
from claimgraph.graph.evidence.consolidation import default_ceiling
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.evidence.records import ENDED, Claim, Evidence
from claimgraph.graph.formats.titen.entries import AnyEntry
from claimgraph.graph.formats.titen.exporting import READING_EVERYTHING
from claimgraph.graph.formats.titen.needs import edges_into
from claimgraph.graph.formats.titen.reading import on_line
from claimgraph.graph.formats.titen.rendering import line_of
from claimgraph.graph.managed.records import Space
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

R = TypeVar("R", bound=Record)

_SCOPES = {"api_key": "keys:manage", "workspace": "workspaces:write", "membership": "memberships:write"}


class Admission:
    """Reads all that a batch of entries names at once, and answers from that."""

    def __init__(self, graph: Reader, caller: Caller, entries: Sequence[AnyEntry]) -> None:
        self._graph, self._entries = graph, entries
        # Moving an organization means citing its members' private records, which this scope can read anyway.
        self.caller = caller.auditing() if caller.holds(READING_EVERYTHING) else caller
        self._stored = graph.get_many(Record, _named(entries))
        self._known = {
            record.id: record for record in self._stored.values() if _may_name(self.caller, record)
        } | {entry.record.id: entry.record for entry in entries if entry.record.id not in self._stored}
        self._writer = _in_every_workspace_it_could_join(caller, self._stored.values(), entries)

    def new_entries(self) -> list[AnyEntry]:
        """Refuses an entry that the caller may not write, or whose id is taken by something else."""
        for entry in self._entries:
            try:
                self._require_allowed(entry)
            except Refusal as refusal:
                raise on_line(entry.number, refusal) from None
        if any(entry.record.id not in self._known for entry in self._entries):
            # In the store's words for another organization's id: to compare would be to test a guess.
            raise Conflict("A record with one of these ids already exists.")
        repeated = [e.record.id for e in self._entries if type(self._stored.get(e.record.id)) is Claim]
        citations = citations_in(with_sources(self._graph, repeated, self.caller.sight))
        new: dict[str, AnyEntry] = {}
        for entry in self._entries:
            if stored := self._stored.get(entry.record.id):
                _require_equal(self.caller, entry, stored, [each.edge for each in citations[stored.id]])
            elif (first := new.setdefault(entry.record.id, entry)) is not entry:
                _require_equal(self.caller, entry, first.record, first.edges)
        return [new[record_id] for record_id in sorted(new)]

    def dependency(self, entry: AnyEntry, field: str, model: type[R], record_id: str) -> R:
        """Absent, foreign and hidden records all get the same refusal."""
        if type(record := self._known.get(record_id)) is model:
            return record
        noun = "project" if model is Space else model.noun
        raise UnresolvedReference(
            f'The {noun} that field "{field}" names is neither in this import nor stored. Import it first.',
            record_type=entry.line.type,
            field=field,
            dependency_type=noun,
        )

    def note_stored(self, records: Iterable[Record]) -> None:
        self._known.update({record.id: record for record in records})

    def _require_allowed(self, entry: AnyEntry) -> None:
        caller, record, kind = self._writer, entry.record, entry.line.type
        if kind in _SCOPES:
            caller.require_scope(_SCOPES[kind])
        if kind == "api_key":
            require_may_issue(caller, record, new_principal=False)
        if kind == "membership":
            require_may_grant(caller, record.role)
        if workspace_id := record.__dict__.get("workspace_id"):
            self.dependency(entry, "workspace_id", Workspace, workspace_id)
        if kind == "project":
            caller.require_writer_in(record.workspace_id)
        if kind in ("observation", "claim"):
            if record.project_id:
                self.dependency(entry, "project_id", Space, record.project_id)
            caller.require_place(record.subject_id, record.project_id, record.workspace_id, record.visibility)
            if not approved_elsewhere(caller, record):
                require_assertable(caller, record.trust, "trust")


def approved_elsewhere(caller: Caller, record: Evidence) -> bool:
    """An operator may bring in a claim that Titen approved. It gets the trust that its evidence gives."""
    return caller.operator and record.trust == "policy_approved" and type(record) is Claim


def ceiling_for(caller: Caller, claim: Claim) -> Trust:
    """Later evidence lifts an imported claim no higher than it would one that this key had made."""
    return lower(claim.ceiling, default_ceiling(caller))


def _may_name(caller: Caller, record: Record) -> bool:
    if isinstance(record, Space):
        return caller.is_in_audience_of(record)
    return not isinstance(record, Evidence) or caller.sees(record)


def _named(entries: Sequence[AnyEntry]) -> set[str]:
    named: set[Any] = set()
    for entry in entries:
        fields = entry.record.__dict__
        named.update((fields["id"], fields.get("workspace_id"), fields.get("project_id")))
        if type(entry.record) is Claim:
            named.update([edge.source for edge in edges_into(entry)])
    return named - {None}


def _in_every_workspace_it_could_join(
    caller: Caller, stored: Iterable[Record], entries: Sequence[AnyEntry]
) -> Caller:
    if caller.holds("memberships:write"):
        with suppress(OutOfReach):
            caller.require_role(MANAGERS)
            records = [*stored, *(entry.record for entry in entries)]
            workspaces = [record.id for record in records if type(record) is Workspace]
            return replace(caller, roles=caller.roles | dict.fromkeys(workspaces, "member"))
    return caller


def _require_equal(caller: Caller, entry: AnyEntry, other: Record, edges: Iterable[Edge]) -> None:
    if type(other) is not type(entry.record):
        raise on_line(entry.number, Conflict("A record of another type has this id."))
    ours, theirs = line_of(entry.record, entry.edges), line_of(other, edges)
    if isinstance(other, Claim):
        # Standing is recomputed, so a claim can differ in it from the very line that it came from.
        claim = cast("Claim", entry.record)
        ceilings = claim.ceiling, ceiling_for(caller, claim)
        as_trusted = claim.trust == other.trust or other.ceiling in ceilings
        for line in ours, theirs:
            if line["status"] not in ENDED:
                del line["status"]
            if as_trusted:
                line |= {"trust": None, "ceiling": None}
    elif isinstance(other, Space):
        # A Space is edited, and is the same Space afterwards.
        ours["space"] = theirs["space"] = None
    elif all(mark in theirs.get("retractions", ()) for mark in ours.get("retractions", ())):
        # An observation from a retracted source is retracted as it arrives.
        ours["retractions"] = theirs["retractions"] = None
    if ours != theirs:
        field = next(name for name in ours | theirs if ours.get(name) != theirs.get(name))
        raise on_line(entry.number, Conflict(f'A record with this id exists, and differs in "{field}".'))
