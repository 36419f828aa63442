"""Bringing the index in line with a folder of notes. This never writes to the folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import Trust, lower, outranks
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.evidence import curated, endings
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.inputs import Identifier, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import InSpace, Place, place_in
from claimgraph.graph.spaces.custody import Custody, Taker
from claimgraph.graph.spaces.knowledge import versions
from claimgraph.graph.spaces.knowledge.files import NoteFiles, Problem, Unreadable, digest
from claimgraph.graph.spaces.knowledge.records import EpistemicType, KnowledgeItem
from claimgraph.graph.spaces.knowledge.versions import Reading
from claimgraph.graph.store.reader import Reader

NOTES_PER_WRITE = 50

_OUTRANKED = "Its note is trusted above this key's ceiling, so the change was not taken in."


class Indexing(InSpace):
    folder: Prose = Field(description="Under one of the operator's roots.")
    subject_id: Identifier | None = Field(None, description="For new notes. By default, the Space's id.")
    epistemic_type: EpistemicType = Field(
        "personal_observation", description="For new notes whose front matter names none."
    )
    trust: Trust | None = Field(None, description='Of each new text. By default, "asserted".')


@dataclass(slots=True)
class Indexed:
    folder: str
    complete: bool
    """False if a part of the folder could not be listed. Then no note is taken to be gone."""
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """Ids of knowledge items."""
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)


class Finding(NamedTuple):
    path: str
    reading: Reading | None
    """None if the file is gone."""
    known: KnowledgeItem | None


def index(errand: Errand, asked: Indexing) -> Indexed:
    known = errand.read(_known, asked)
    files, custody, taker = NoteFiles(errand), Custody(errand), errand.read(_taker, asked)
    folder = custody.name(asked.folder, "folder")
    errand.read(custody.require_takeable, folder, taker)
    scan = files.scan(folder)
    custody.enter(folder, taker)
    report = Indexed(folder, scan.complete, problems=scan.problems)
    findings: list[Finding] = []

    def store(at_least: int) -> None:
        if len(findings) >= at_least:
            part = errand.write(_take, asked, findings)
            for name in ("added", "changed", "gone", "problems"):
                getattr(report, name).extend(getattr(part, name))
            findings.clear()

    for path in scan.paths:
        item = known.get(path)
        try:
            with suppress(Invalid):  # Reading says so, if it leaves the roots.
                custody.enter(path, taker)
            if (text := files.read(path)) is None:
                raise Unreadable("It is a broken link, or went away while the folder was being read.")
        except Unreadable as why:
            report.problems.append(Problem(path, str(why)))
            continue
        except Forbidden as refusal:
            report.problems.append(Problem(path, refusal.message))
            continue
        if item and item.stage == "active" and item.sha256 == digest(text):
            report.unchanged += 1
            report.problems += [Problem(path, problem) for problem in item.problems]
        else:
            findings.append(Finding(path, Reading.of(path, text), item))
            store(NOTES_PER_WRITE)
    for path in sorted(known.keys() - scan.paths) if scan.complete else ():
        had_file = known[path].sha256 and not known[path].file_missing
        if had_file and _is_under(path, folder) and not files.exists(path):
            findings.append(Finding(path, None, known[path]))
            store(NOTES_PER_WRITE)
    store(1)
    return errand.finish(_reported, asked, report)


def notes_at(
    graph: Reader, caller: Caller, place: Place, paths: Sequence[str] | None = None
) -> dict[str, KnowledgeItem]:
    """The caller's note for each path in a Space. A rejected one never had a file."""
    index, values = ("project_id", [str(place.project_id)]) if paths is None else ("path", paths)
    found = graph.scan(KnowledgeItem, index, values, caller.sight.where(project_id=place.project_id))
    return {item.path: item for item in found if item.status != "rejected"}


def _known(graph: Reader, caller: Caller, asked: Indexing) -> dict[str, KnowledgeItem]:
    if asked.trust:
        require_assertable(caller, asked.trust, "trust")
    return notes_at(graph, caller, place_in(graph, caller, asked))


def _taker(graph: Reader, caller: Caller, asked: Indexing) -> Taker:
    trust = asked.trust or lower("asserted", caller.key.max_trust)
    return Taker(
        caller.principal_id, place_in(graph, caller, asked), asked.subject_id or asked.space_id, trust
    )


def _is_followed(item: KnowledgeItem) -> bool:
    """A note that someone deleted or superseded stays so, although its file is still there."""
    return item.stage in ("proposed", "active") or (item.status == "deleted" and item.file_missing)


def _is_under(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder) and path.startswith("/") == folder.startswith("/")


def _take(tx: Transaction, caller: Caller, asked: Indexing, findings: Sequence[Finding]) -> Indexed:
    place, part = place_in(tx, caller, asked), Indexed(asked.folder, complete=True)
    present = notes_at(tx, caller, place, [finding.path for finding in findings])
    for path, reading, known in findings:
        item = present.get(path)
        if (item and item.version) != (known and known.version):
            # What was read may be older than what the note now holds.
            part.problems.append(
                Problem(path, "Its note changed while the folder was being read. Index it again.")
            )
        elif item and not _is_followed(item):
            versions.flag_unfollowed(tx, item, reading)
        elif item and outranks(item.trust, caller.key.max_trust):
            part.problems.append(Problem(path, _OUTRANKED))
        elif item and reading is None:
            part.gone.append(_went(tx, item))
        elif reading:
            if item is None:
                draft = versions.drafted(
                    tx, place, asked.subject_id or asked.space_id, reading, asked.epistemic_type
                )
                part.added.append(versions.take_first(tx, caller, draft, reading, asked.trust).id)
            elif item.sha256 == reading.sha256:
                part.changed.append(_came_back(tx, caller, item))
            else:
                part.changed.append(versions.take_next(tx, caller, item, reading, asked.trust).id)
            part.problems += [Problem(path, problem) for problem in reading.note.problems]
    return part


def _went(tx: Transaction, item: KnowledgeItem) -> str:
    fields = {"status": "deleted", "file_missing": True, "dispute_reasons": None, "stale": None}
    gone = endings.acted_on(tx, item, "Its file is gone.", version=item.version + 1, **fields)
    versions.flag_text(tx, item, tx.change("knowledge.deleted", gone, curated.facts(gone)), stale=True)
    return item.id


def _came_back(tx: Transaction, caller: Caller, item: KnowledgeItem) -> str:
    found = item.but(file_missing=False)
    versions.flag_text(
        tx, item, tx.change("knowledge.file_returned", found, visibility="user-detail"), stale=False
    )
    return curated.accept(tx, caller, KnowledgeItem, item.id, Act(reason="Its file is back.")).id


def _reported(tx: Transaction, caller: Caller, asked: Indexing, report: Indexed) -> Indexed:
    """Stores nothing but the reply, for a retry."""
    place_in(tx, caller, asked)
    return report
