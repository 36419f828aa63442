"""The copies that a record's fields lead to, where no edge does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import cast

from claimgraph.graph.erasure import trims
from claimgraph.graph.erasure.trims import Trims
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.records import InboxItem, Message, Session, SessionSummary
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import RECORD_TYPES, Record
from claimgraph.graph.work.artifacts.records import Artifact, Chunk
from claimgraph.graph.work.records import OfRun, PlanRevision, RunStep, Task


class Parts:
    def __init__(self, graph: Reader, trimming: Trims) -> None:
        self._graph, self._trims = graph, trimming
        self._history_of = cache(lambda note_id: _NoteTexts(graph, note_id))
        self._titled: set[tuple[str, str]] = set()

    def of(self, record: Record) -> Iterator[Record]:
        """Those that go whole. Any that only lose a field are added to the trims."""
        graph = self._graph
        match record:
            case KnowledgeItem():
                yield from graph.find(Revision, "item_id", [record.id])
            case FileVersion():
                for revision in self._history_of(record.item_id).revisions.pop(record.sha256, ()):
                    if revision.sha256 == record.sha256 or revision.status != "accepted":
                        yield revision
                    else:
                        self._trims.add(revision.id, trims.base_digest)
            case Revision():
                texts = self._history_of(record.item_id)
                yield from graph.get_many(Record, texts.file_version_ids.pop(record.sha256, ())).values()
                if record.base_sha256 is None and not record.erased_at and not texts.note.sha256:
                    yield texts.note
            case InboxItem(session_id=str(session_id)):
                self._trim_titles(session_id, (record.title or record.text.strip()).startswith)
            case Session():
                self._trim_titles(record.id, lambda _: True)
                yield from graph.find(Message, "slot", record.own_slots)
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

    def texts_of(self, record: Record) -> set[str]:
        """The ids of a note's file versions and revisions, apart from any that already go whole."""
        if not isinstance(record, KnowledgeItem):
            return set()
        texts = self._history_of(record.id)
        proposed = {each.id for alike in texts.revisions.values() for each in alike}
        return proposed.union(*texts.file_version_ids.values())

    def _trim_titles(self, session_id: str, holds: Callable[[str], bool]) -> None:
        """A branch that is given no title takes its parent's, and passes it on in turn."""
        level = {each for each in self._titles([session_id]) if holds(each[1]) and each[1] != REDACTED}
        titles = {title for _, title in level}
        while level := level - self._titled:
            self._titled |= level
            for holder, title in level:
                self._trims.add(holder, trims.inherited_title, [title])
            branches = self._graph.find(Session, "parent_id", {holder for holder, _ in level})
            level = {each for each in self._titles([branch.id for branch in branches]) if each[1] in titles}

    def _titles(self, session_ids: list[str]) -> set[tuple[str, str]]:
        """Each session with every title that it has had."""
        return {(each.record.id, vars(each.record)["title"]) for each in self._graph.versions(*session_ids)}


class _NoteTexts:
    """A note's history by the digests of its texts. It is read once, however many of those are erased."""

    def __init__(self, graph: Reader, note_id: str) -> None:
        history = [cast("KnowledgeItem", version.record) for version in graph.versions(note_id)]
        self.note = history[-1]
        self.file_version_ids: defaultdict[str | None, set[str]] = defaultdict(set)
        for each in history:
            if each.file_version_id:
                self.file_version_ids[each.sha256].add(each.file_version_id)
        self.revisions: defaultdict[str | None, list[Revision]] = defaultdict(list)
        """Under the text that each proposes, and under the one that it edits."""
        for revision in graph.scan(Revision, "item_id", [note_id]):
            for digest in {revision.sha256, revision.base_sha256}:
                self.revisions[digest].append(revision)
