"""Other spellings of a source's reference, which a retraction of it would miss."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.store.reader import Reader

MOST_SUGGESTED = 20
LETTERS_PER_SLIP = 10
SHORTEST_WITH_A_SLIP = 5

_URL_DRESSING = re.compile(r"^(https?://)?(www\.)?|(?<=\S)[?#]\D\S*$")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_NOT_DIGITS = re.compile(r"\D+")


@dataclass(slots=True)
class Spelling:
    source_ref: str
    observations: int


def near_spellings(graph: Reader, caller: Caller, refs: Collection[str]) -> list[Spelling]:
    """References in sight that differ by case, accents, punctuation or a slip, but not by a number."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    counts = graph.tally(Observation, "source_ref", caller.sight)
    others = {ref: _folded(ref) for ref in counts if ref not in refs}
    near = set()
    for wanted in map(_folded, refs):
        slips = 0 if len(wanted) < SHORTEST_WITH_A_SLIP else 1 + len(wanted) // LETTERS_PER_SLIP
        for folded, _, ref in process.extract_iter(wanted, others, scorer=OSA.distance, score_cutoff=slips):
            if _NOT_DIGITS.sub("", folded) == _NOT_DIGITS.sub("", wanted):
                near.add(ref)
    return [Spelling(ref, counts[ref]) for ref in sorted(near, key=lambda ref: (-counts[ref], ref))][
        :MOST_SUGGESTED
    ]


def _folded(ref: str) -> str:
    plain = unicodedata.normalize("NFKD", ref).casefold().strip()
    return _NOT_ALPHANUMERIC.sub("", _URL_DRESSING.sub("", plain)) or plain
