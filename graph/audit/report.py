"""A bundle as one page that anyone can read. It says only what the bundle holds."""

import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from claimgraph.graph.audit.bundle_format import DOES_NOT_PROVE, PROVES, Bundle, ProvenRecord

# Control characters other than line breaks and tabs, and the marks that reorder text.
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TEXT_FIELDS = ("statement", "content", "text", "task", "title", "name", "label")
_WORK_FIELDS = ("intent", "instruction", "consequence", "tool", "worker_class")
_NOUNS = {"Manifest": "Context given to an agent", "KnowledgeItem": "Note", "SourceRecord": "Source"}
_RELATIONS = {
    "SUPPORTS": "Supported by",
    "CONTRADICTS": "Contradicted by",
    "QUALIFIES": "Qualified by",
    "ECHOES": "Only repeated by",
    "YIELDED": "Read from",
    "ATTACHED_TO": "Had attached",
    "RETRIEVED_INTO": "Included",
    "SUPPLIED_TO": "Was given",
    "PRODUCED": "Produced by",
}
_STANDINGS = {
    "active": "Evidence supported it, and nothing disputed it.",
    "disputed": "Evidence supported it, but it was in dispute.",
    "unsupported": "No evidence that still stood supported it.",
    "superseded": "Someone had replaced it with another.",
    "expired": "Someone had declared it out of date.",
    "revoked": "Someone had withdrawn it.",
}


@dataclass(slots=True)
class Entry:
    number: int
    id: str
    noun: str
    text: str
    status: str = ""
    meaning: str = ""
    facts: tuple[tuple[str, str], ...] = ()


def report(bundle: Bundle, *, checked: bool = False) -> str:
    """`checked` says that the bundle has just passed against a key that its reader supplied."""
    from jinja2 import Environment, StrictUndefined  # Slow to load.

    times = {event.sequence: _time(event.at) for event in bundle.events}
    entries = {record.name: _entry(n, record, times) for n, record in enumerate(bundle.records, 1)}
    for number, record_id in enumerate(bundle.withheld, len(entries) + 1):
        because = "Its content is left out, since it names something that the requester may not see."
        entries[record_id] = Entry(number, record_id, "Record", "", "withheld", because)
    sources = defaultdict(list)
    for edge in sorted(bundle.edges, key=lambda edge: entries[edge.source].number):
        dismissed = " (dismissed)" if '"dismissed_by":' in (edge.properties or "") else ""
        sources[edge.target].append((_RELATIONS.get(edge.type, edge.type) + dismissed, entries[edge.source]))
    pages = Environment(autoescape=True, undefined=StrictUndefined, finalize=_visible, trim_blocks=True)
    return pages.from_string(files(__package__).joinpath("report.html").read_text("utf-8")).render(
        bundle=bundle,
        checked=checked,
        subject=entries.pop(bundle.record_id),
        others=list(entries.values()),
        sources=sources,
        time=_time,
        proves=PROVES,
        does_not_prove=DOES_NOT_PROVE,
    )


def _entry(number: int, record: ProvenRecord, times: dict[int, str]) -> Entry:
    fields, (_, *erasures) = record.fields, record.placements
    status = str(fields.get("status", ""))
    meaning = _STANDINGS.get(status, "") if "statement" in fields else ""
    if retractions := fields.get("retractions"):
        status, meaning = (
            "retracted",
            f"Retracted by {retractions[0]['actor_id']}: {retractions[0]['reason']}",
        )
    if erasures:
        status, what = ("erased", "Its text") if "erased_at" in fields else (status, "Part of it")
        meaning += f" {what} was erased on {times[erasures[-1][0]]}, and cannot be shown or proved."
    facts = {
        "Title": fields.get("text") and fields.get("title"),
        "Role": fields.get("role"),
        "File": fields.get("path"),
        "Target": fields.get("target"),
        "Source": fields.get("source_ref") or fields.get("source_type"),
        "Trust": fields.get("trust", "").replace("_", " "),
        "Disputed for": ", ".join(fields.get("dispute_reasons", ())).replace("_", " "),
        "Stale": fields.get("stale") and "its source had changed or gone",
        "Made by": fields.get("actor_id"),
        "Reason given": fields.get("reason"),
        "Last recorded": times[record.began],
    }
    return Entry(
        number,
        record.name,
        _NOUNS.get(record.label) or re.sub("(?<=.)(?=[A-Z])", " ", record.label).capitalize(),
        _text(fields),
        status,
        meaning,
        tuple((name, str(value)) for name, value in facts.items() if value),
    )


def _text(fields: dict[str, Any]) -> str:
    if isinstance(entries := fields.get("entries"), list):
        return "\n".join(f"{entry['role']}: {entry['text']}" for entry in entries)
    return str(next((fields[name] for name in _TEXT_FIELDS + _WORK_FIELDS if fields.get(name)), ""))


def _time(instant: str) -> str:
    return f"{instant[:10]} at {instant[11:19]} UTC"


def _visible(value: object) -> object:
    # Markup is a kind of str, and is already safe.
    if type(value) is not str:
        return value
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), value)
