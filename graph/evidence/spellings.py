"""Other spellings of a source's reference, which a retraction of it would miss."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from threading import Lock

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.reader import Reader

MOST_SUGGESTED = 20
MOST_REMEMBERED = 50_000
"""An organization with more sources than this has all its observations read each time."""
LETTERS_PER_SLIP = 10
SHORTEST_WITH_A_SLIP = 5

_URL_DRESSING = re.compile(r"^(https?://)?(www\.)?|(?<=\S)[?#]\D\S*$")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_NOT_DIGITS = re.compile(r"\D+")


@dataclass(slots=True)
class Spelling:
    source_ref: str
    observations: int


class _Sources:
    """Every reference that an organization has used, whoever may see it, so that each is read only once."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._by_digits: dict[str, dict[str, str]] = {}
        """Each reference with its folded form. Those that differ in a number are never compared."""
        self._seen: set[str] = set()
        self._last_id: str | None = None

    def near(self, graph: Reader, refs: Collection[str]) -> set[str]:
        if not self._lock.acquire(blocking=graph.patience is None):
            raise Impatient
        try:
            self._catch_up(graph)
            return {ref for wanted in refs for ref in self._like(_folded(wanted))}.difference(refs)
        finally:
            if len(self._seen) > MOST_REMEMBERED:
                self._by_digits, self._seen, self._last_id = {}, set(), None
            self._lock.release()

    def _catch_up(self, graph: Reader) -> None:
        for observation_id, ref in graph.skim(Observation, ["source_ref"], after=self._last_id):
            self._last_id = observation_id
            if ref and ref not in self._seen:
                self._seen.add(ref)
                folded = _folded(ref)
                self._by_digits.setdefault(_NOT_DIGITS.sub("", folded), {})[ref] = folded

    def _like(self, wanted: str) -> list[str]:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        others = self._by_digits.get(_NOT_DIGITS.sub("", wanted), {})
        slips = 0 if len(wanted) < SHORTEST_WITH_A_SLIP else 1 + len(wanted) // LETTERS_PER_SLIP
        return [
            ref for *_, ref in process.extract_iter(wanted, others, scorer=OSA.distance, score_cutoff=slips)
        ]


def near_spellings(graph: Reader, caller: Caller, refs: Collection[str]) -> list[Spelling]:
    """References in sight that differ by case, accents, punctuation or a slip, but not by a number."""
    counts = graph.tally(Observation, "source_ref", graph.memo(_Sources).near(graph, refs), caller.sight)
    commonest = sorted(counts, key=lambda ref: (-counts[ref], ref))[:MOST_SUGGESTED]
    return [Spelling(ref, counts[ref]) for ref in commonest]


def _folded(ref: str) -> str:
    plain = unicodedata.normalize("NFKD", ref).casefold().strip()
    return _NOT_ALPHANUMERIC.sub("", _URL_DRESSING.sub("", plain)) or plain
