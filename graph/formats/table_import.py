"""Stores an evidence table. Importing it again, whole or edited, adds only what is new."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.access.records import Workspace
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.citations import (
    RELATIONS,
    Citation,
    Relation,
    citations_in,
    citing,
    with_sources,
)
from claimgraph.graph.evidence.consolidation import DEFAULT_CONFIDENCE, Draft, default_ceiling, materialize
from claimgraph.graph.evidence.linking import relink
from claimgraph.graph.evidence.records import ENDED, Claim, ClaimKind, Observation, fingerprint
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.formats.evidence_table import EvidenceRow
from claimgraph.graph.formats.row_spool import RowSpool
from claimgraph.graph.inputs import Identifier, Input, json_text
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.records import Space
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import Edge

SOURCE_TYPE = "table"
ROWS_PER_COMMIT = 3000
"""Few enough that a running server's writes never wait long."""

Rows = Sequence[EvidenceRow]


class Placement(Input):
    """What a table does not say about its claims."""

    subject: Identifier
    project: Identifier | None = None
    workspace: Identifier | None = None
    visibility: Visibility = "organization"
    trust: Trust = "asserted"
    kind: ClaimKind = "semantic_fact"
    relabel: bool = False


@dataclass(slots=True)
class ChangedLabel:
    row: int
    claim_id: str
    observation_id: str
    stored: list[Relation]
    table: Relation
    applied: bool


@dataclass(slots=True)
class TableReport:
    observations: int = 0
    claims: int = 0
    disputed: int = 0
    unsupported: int = 0
    skipped: int = 0
    already_stored: int = 0
    attached: int = 0
    changed_labels: list[ChangedLabel] = field(default_factory=list)

    def add(self, other: "TableReport") -> None:
        for name in self.__slots__:
            total = getattr(self, name)
            total += getattr(other, name)
            setattr(self, name, total)


def import_table(
    graph: ClaimGraph,
    caller: Caller,
    rows: RowSpool,
    placement: Placement,
    progress: Callable[[int, int], None],
) -> TableReport:
    """Each claim lands whole with its evidence, so an import that was cut short can simply be run again."""
    report, done = TableReport(), 0
    for chunk in _chunks(rows.by_claim()):
        stored, skipped = graph.write(caller, _store, chunk, placement)
        report.add(stored)
        rows.skip(skipped)
        done += sum(map(len, chunk))
        progress(done, len(rows))
    return report


def _chunks(claims: Iterable[Rows]) -> Iterator[list[Rows]]:
    chunk, size = [], 0
    for rows in claims:
        chunk.append(rows)
        size += len(rows)
        if size >= ROWS_PER_COMMIT:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _store(
    tx: Transaction, caller: Caller, chunk: list[Rows], placement: Placement
) -> tuple[TableReport, Rows]:
    writer = _Writer(tx, caller, placement)
    prints = [writer.identity("claim", rows[0].claim) for rows in chunk]
    stored = {claim.fingerprint: claim for claim in tx.find(Claim, "fingerprint", prints)}
    cited = citations_in(with_sources(tx, [claim.id for claim in stored.values()]))

    report = writer.report
    new, known = [], []
    skipped: list[EvidenceRow] = []
    for identity, rows in zip(prints, chunk, strict=True):
        if claim := stored.get(identity):
            report.already_stored += 1
            if claim.status not in ENDED:
                known.append((claim, rows))
        elif any(row.relation == "supports" for row in rows):
            new.append((identity, rows))
        else:
            report.skipped += 1
            skipped += rows

    writer.observe(row for _, rows in (*new, *known) for row in rows)
    claims = materialize(tx, [writer.draft(identity, rows) for identity, rows in new])
    report.claims, report.disputed = len(claims), sum(claim.disputed for claim in claims)
    report.unsupported = sum(claim.status == "unsupported" for claim in claims)
    for claim, rows in known:
        writer.update(claim, rows, cited[claim.id])
    return report, skipped


class _Writer:
    def __init__(self, tx: Transaction, caller: Caller, placement: Placement) -> None:
        observations.require_assertable(caller, placement.trust, "trust")
        caller.require_place(placement.subject, placement.project, placement.workspace, placement.visibility)
        named_places = ("project", Space, placement.project), ("workspace", Workspace, placement.workspace)
        for noun, model, named in named_places:
            if named and not tx.get(model, named):
                raise Invalid(f"This organization has no {noun} with the id {named}.")
        self._tx, self._placement, self._ceiling = tx, placement, default_ceiling(caller)
        self._observations: dict[tuple[str, str], Observation] = {}
        self._place = {
            "subject_id": placement.subject,
            "project_id": placement.project,
            "workspace_id": placement.workspace,
            "visibility": placement.visibility,
            "actor_id": caller.principal_id,
        }
        self.report = TableReport()

    def identity(self, *what: str) -> str:
        return fingerprint(SOURCE_TYPE, *self._place.values(), *what)

    def observe(self, rows: Iterable[EvidenceRow]) -> None:
        pieces = list(dict.fromkeys((row.source, row.evidence) for row in rows))
        drafts = [
            Observation(
                id=Observation.new_id(),
                kind="imported_source",
                content=evidence,
                source_type=SOURCE_TYPE,
                source_ref=source,
                trust=self._placement.trust,
                ingested_at=self._tx.now,
                fingerprint=self.identity("observation", self._placement.trust, source, evidence),
                **self._place,
            )
            for source, evidence in pieces
        ]
        stored = observations.append(self._tx, drafts)
        self._observations = dict(zip(pieces, stored, strict=True))
        self.report.observations = sum(
            kept.id == draft.id for kept, draft in zip(stored, drafts, strict=True)
        )

    def draft(self, identity: str, rows: Rows) -> Draft:
        claim_id = Claim.new_id()
        citations = [citation for _, citation in self._citations(claim_id, rows)]
        claim = Claim(
            id=claim_id,
            kind=self._placement.kind,
            statement=rows[0].claim,
            confidence=DEFAULT_CONFIDENCE,
            ceiling=self._ceiling,
            valid_from=self._tx.now,
            created_at=self._tx.now,
            fingerprint=identity,
            **standing(self._ceiling, citations)._asdict(),
            **self._place,
        )
        return Draft(claim, [citation.edge for citation in citations])

    def update(self, claim: Claim, rows: Rows, cited: Sequence[Citation]) -> None:
        """Attach the new rows. A changed label could end a dispute, so it is applied only on request."""
        wanted = self._citations(claim.id, rows, created_at=self._tx.now)
        present = {citation.edge[:2] for citation in cited}
        in_table = {citation.edge[:2] for _, citation in wanted}
        unlisted: dict[str, list[Edge]] = {}
        for source, edge in cited:
            if edge[:2] not in in_table:
                unlisted.setdefault(source.id, []).append(edge)

        link: list[Edge] = []
        unlink: set[Edge] = set()
        for row, (source, edge) in wanted:
            if edge[:2] in present or not isinstance(source, Observation) or source.purged:
                continue
            if old := unlisted.get(source.id):
                labels, apply = [RELATIONS[each.type] for each in old], self._placement.relabel
                change = ChangedLabel(row.number, claim.id, source.id, labels, row.relation, apply)
                self.report.changed_labels.append(change)
                if apply:
                    unlink.update(old)
                    link.append(edge)
            elif source.id not in (claim.withdrawn_sources or ()):
                self.report.attached += 1
                link.append(edge)
        # An earlier claim's new rows may have moved this one.
        if link and (current := self._tx.get(Claim, claim.id)):
            kind = "claim.sources_relabelled" if unlink else "claim.sources_attached"
            relink(
                self._tx, kind, current, "Imported from an edited table.", link=link, unlink=sorted(unlink)
            )

    def _citations(
        self, claim_id: str, rows: Rows, created_at: str | None = None
    ) -> list[tuple[EvidenceRow, Citation]]:
        """Repeated rows collapse into the first."""
        citations = {}
        for row in rows:
            source = self._observations[row.source, row.evidence]
            if (source.id, row.relation) not in citations:
                # One observation may serve many claims, so a row's other columns belong to the link.
                metadata = json_text(row.extra) if row.extra else None
                edge = citing(source.id, row.relation, claim_id, metadata=metadata, created_at=created_at)
                citations[source.id, row.relation] = row, Citation(source, edge)
        return list(citations.values())
