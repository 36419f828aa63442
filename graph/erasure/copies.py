"""Finds every record that holds another's text, or a digest of it, because of how it was made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from claimgraph.graph.context.records import Manifest
from claimgraph.graph.erasure.redaction import DIGEST, redacted
from claimgraph.graph.evidence.citations import RETRIEVED_INTO, SUPPORTS, YIELDED
from claimgraph.graph.evidence.records import Belief, Observation, Retraction
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.records import InboxItem, Message, Session, SessionSummary
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import EdgeVersion
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import RECORD_TYPES, Record
from claimgraph.graph.work.artifacts.records import Artifact, Chunk
from claimgraph.graph.work.records import OfRun, PlanRevision, RunStep, Task

Trim = Callable[[Any], Record]
"""Given each version of a record that lives on, says what is to be left of it."""


class Copies:
    """Who can see them plays no part: the text goes from every one."""

    def __init__(
        self,
        graph: Reader,
        named: Iterable[Record],
        now: str,
        follows: Callable[[Record], bool] = lambda _: True,
    ) -> None:
        self._graph, self._now = graph, now
        self.whole = {record.id: record for record in named}
        self.named = frozenset(self.whole)
        self.trims: defaultdict[str, list[Trim]] = defaultdict(list)
        self.edges: set[EdgeVersion] = set()
        """Every edge that has ever touched a record in `whole`."""
        self.met = dict(self.whole)
        """Those records, and the ones at the other ends."""
        self._histories: defaultdict[str, list[Any]] = defaultdict(list)

        level = self.whole
        while level := {
            each.id: each for each in self._beside(level) if each.id not in self.whole and follows(each)
        }:
            # Engines return edges in different orders, and a preview lists these as they stand.
            self.whole |= sorted(level.items())
        for edge in graph.links([*self.whole, *self.trims], (RETRIEVED_INTO,), "downstream"):
            self.trims[edge.target].append(_without_hash)

    def _beside(self, level: dict[str, Record]) -> Iterator[Record]:
        self.met |= level
        edges = self._graph.edge_versions(level)
        self.edges.update(edges)
        ends = {end for link in edges for end in (link.edge.source, link.edge.target)}
        self.met |= self._graph.get_many(Record, ends - self.met.keys())
        evolving = (each for each in (*ends, *level) if isinstance(self.met[each], Belief))
        for version in self._graph.versions(*set(evolving) - self._histories.keys()):
            self._histories[version.record.id].append(version.record)
        for link in edges:
            source, target = self.met[link.edge.source], self.met[link.edge.target]
            if source.id in level and self._carries_on(source, link, target):
                yield target
            if target.id in level and self._came_from(source, link, target):
                yield source
        for record in level.values():
            yield from self._parts(record)

    def _carries_on(self, source: Record, link: EdgeVersion, target: Record) -> bool:
        match source, target:
            case Observation(), Belief() if link.edge.type == SUPPORTS:
                return link.ended is None or self._still_says(target, source)
            case SourceRecord(), Observation():
                # Otherwise it is erased for the sake of one passage, and its others stay.
                return source.id in self.named or bool(DIGEST.search(source.native_id))
            case Observation(), Extraction() | Proposal():
                return True
            case Retraction(), Observation():
                self.trims[target.id].append(lambda each: _without_reason(each, source.id))
        return _is_verbatim(source, link, target)

    def _came_from(self, source: Record, link: EdgeVersion, target: Record) -> bool:
        match source, target:
            case Observation(), Belief():
                return any(source.id == _own_words(each) for each in self._histories[target.id])
            case Proposal(), Belief():
                return True
            case SourceRecord(), Observation():
                self._trim_versions(source, lambda each: target.id in each.observation_ids)
                return target.id in source.observation_ids or bool(DIGEST.search(source.native_id))
        return _is_verbatim(source, link, target)

    def _still_says(self, belief: Belief, former: Observation) -> bool:
        """A note or a memory that has since been given other words loses only its old versions."""
        said = {each.statement for each in self._histories[belief.id] if _own_words(each) == former.id}
        if said:
            self._trim_versions(belief, lambda each: each.statement in said)
        return belief.statement in said

    def _trim_versions(self, record: Record, holds: Callable[[Any], bool]) -> None:
        self.trims[record.id].append(lambda each: redacted(each, self._now) if holds(each) else each)

    def _trim_titles(self, session_id: str, holds: Callable[[str], bool]) -> None:
        """A branch that is given no title takes its parent's, and passes it on in turn."""
        family, level = [session_id], [session_id]
        while level := [each.id for each in self._graph.find(Session, "parent_id", level)]:
            family += level
        titled = {(each.record.id, vars(each.record)["title"]) for each in self._graph.versions(*family)}
        titles = {title for holder, title in titled if holder == session_id and holds(title)} - {REDACTED}
        for holder in {holder for holder, title in titled if title in titles}:
            self.trims[holder].append(lambda each: each.but(title=REDACTED) if each.title in titles else each)

    def _parts(self, record: Record) -> Iterator[Record]:
        graph = self._graph
        match record:
            case KnowledgeItem():
                yield from graph.find(Revision, "item_id", [record.id])
            case FileVersion():
                for revision in graph.find(Revision, "item_id", [record.item_id]):
                    edits_it = revision.base_sha256 == record.sha256
                    if revision.sha256 == record.sha256 or (edits_it and revision.status != "accepted"):
                        yield revision
                    elif edits_it:
                        self.trims[revision.id].append(lambda each: each.but(base_sha256=None))
            case Revision():
                notes = [version.record for version in graph.versions(record.item_id)]
                held = [each for each in notes if vars(each)["sha256"] == record.sha256]
                yield from graph.get_many(Record, {vars(each)["file_version_id"] for each in held}).values()
                if record.base_sha256 is None and not record.erased_at and not vars(notes[-1])["sha256"]:
                    yield notes[-1]
            case InboxItem(session_id=str(session_id)):
                made = record.title or record.text.strip()
                self._trim_titles(session_id, made.startswith)
            case Session():
                self._trim_titles(record.id, lambda _: True)
                own = ANYTHING.where(session_id=record.id)
                yield from graph.scan(Message, "project_id", [str(record.project_id)], own)
                yield from graph.find(SessionSummary, "session_id", [record.id])
            case Artifact():
                yield from graph.find(Chunk, "artifact_id", [record.id])
            case Extraction():
                # A model may have repeated anything that it was shown, whatever it cites.
                yield from (
                    each for each in graph.find(Proposal, "extraction_id", [record.id]) if not each.rule
                )
            case Task():
                yield from graph.find(PlanRevision, "task_id", [record.id])
                yield from graph.find(Run, "task_id", [record.id])
            case PlanRevision():
                runs = graph.find(Run, "task_id", [record.task_id], ANYTHING.where(plan_id=record.id))
                yield from graph.find(RunStep, "run_id", [run.id for run in runs])
            case Run():
                for model in RECORD_TYPES.values():
                    if issubclass(model, OfRun):
                        yield from graph.find(model, "run_id", [record.id])


def _is_verbatim(source: Record, link: EdgeVersion, target: Record) -> bool:
    """A summary is yielded by messages too, but in words of its own."""
    return (
        link.edge.type == YIELDED
        and isinstance(source, Message | FileVersion | InboxItem)
        and isinstance(target, Observation | Message)
    )


def _own_words(belief: Belief) -> str | None:
    """The observation that a memory was stated in, or that a note's file yielded."""
    return vars(belief).get("stated_in") or vars(belief).get("observation_id")


def _without_hash(manifest: Manifest) -> Manifest:
    return manifest.but(hash=None)


def _without_reason(observation: Observation, retraction_id: str) -> Observation:
    marks = [
        mark.model_copy(update={"reason": REDACTED}) if mark.retraction_id == retraction_id else mark
        for mark in observation.retractions or ()
    ]
    return observation.but(retractions=marks or None)
