"""What is cut out of the records that outlive an erasure. Each cut is given one version at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Set
from typing import Any

from claimgraph.graph.context.records import Manifest
from claimgraph.graph.erasure.redaction import redacted
from claimgraph.graph.evidence.records import Belief, Observation
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.spaces.knowledge.records import Revision
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.records import Record

Cut = Callable[[Any, Set[str], str], Record]
"""From a version, what is being erased, and the time, to what is left of that version."""


class Trims:
    """A cut is made once to a version, however many erased records call for it."""

    def __init__(self) -> None:
        self._due: defaultdict[str, dict[Cut, set[str]]] = defaultdict(dict)

    @property
    def ids(self) -> Collection[str]:
        return self._due.keys()

    def add(self, record_id: str, cut: Cut, erased: Iterable[str] = ()) -> None:
        self._due[record_id].setdefault(cut, set()).update(erased)

    def drop(self, cut: Cut) -> None:
        for record_id, cuts in list(self._due.items()):
            cuts.pop(cut, None)
            if not cuts:
                del self._due[record_id]

    def left_of(self, record: Record, now: str) -> Record:
        for cut, erased in self._due[record.id].items():
            record = cut(record, erased, now)
        return record


def old_statement(belief: Belief, statements: Set[str], now: str) -> Belief:
    return redacted(belief, now) if belief.statement in statements else belief


def own_words(belief: Record) -> str | None:
    """The observation that this version of a memory was stated in, or that a note's file yielded."""
    fields = vars(belief)
    return fields.get("stated_in") or fields.get("observation_id")


def old_source(belief: Belief, observation_ids: Set[str], now: str) -> Belief:
    return redacted(belief, now) if own_words(belief) in observation_ids else belief


def old_passages(source: SourceRecord, observation_ids: Set[str], now: str) -> SourceRecord:
    return source if observation_ids.isdisjoint(source.observation_ids) else redacted(source, now)


def inherited_title(session: Session, titles: Set[str], now: str) -> Session:
    return session.but(title=REDACTED) if session.title in titles else session


def base_digest(revision: Revision, erased: Set[str], now: str) -> Revision:
    return revision.but(base_sha256=None)


def context_hash(manifest: Manifest, erased: Set[str], now: str) -> Manifest:
    return manifest.but(hash=None)


def retraction_reasons(observation: Observation, retraction_ids: Set[str], now: str) -> Observation:
    marks = [
        mark.model_copy(update={"reason": REDACTED}) if mark.retraction_id in retraction_ids else mark
        for mark in observation.retractions or ()
    ]
    return observation.but(retractions=marks or None)
