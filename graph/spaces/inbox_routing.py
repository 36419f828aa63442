"""Where an inbox item probably belongs. It goes by words alone, and says which ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context.finding import ClaimSearch, find_claims
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.words import query_terms, terms_in
from claimgraph.graph.evidence.records import LIVE
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.records import ContextPack, InboxItem, InboxRoute, SessionType, slot
from claimgraph.graph.store.reader import Reader

OPENING = 2000
"""How many characters of an item are looked at."""
CLAIMS_CONSIDERED = 100
MOST_WORDS_QUOTED = 5

_WEIGHTS = {"name": 3.0, "description": 2.0, "context pack": 1.5, "claims": 1.0}
_CUES: dict[SessionType, str] = {
    "monitoring": "monitor watch track alert notify",
    "review": "review audit proofread critique assess",
    "research": "research investigate compare explore study",
    "execution": "fix build implement deploy write send order buy replace install repair book",
}


def best_route(graph: Reader, caller: Caller, index: SearchIndex, item_id: str) -> InboxRoute:
    item = caller.fetch(graph, InboxItem, item_id)
    text = f"{item.title or ''} {item.text.strip()}"[:OPENING]
    wanted = set(query_terms(text, whole_words=True).wanted)
    # For each Space and term, the weightiest part of the Space that has the term.
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for space_id, part, words in _passages(graph, caller, index, text):
        for term in wanted & terms_in(words):
            found[space_id].setdefault(term, part)
    session_type, why_type = _session_type(text)
    best, why_space = _best_space(found, text)
    return InboxRoute(
        space_id=best, session_type=session_type, reason=f"{why_space} {why_type}", chosen_by="search"
    )


def _passages(graph: Reader, caller: Caller, index: SearchIndex, text: str) -> Iterator[tuple[str, str, str]]:
    """Of the Spaces that the caller can add to, with the weightiest parts first."""
    spaces = {space.id: space for space in graph.scan(Space, where=caller.reach.where(status="active"))}
    for space in spaces.values():
        state = space.area.current_state if space.area else None
        about = [space.description, state, *(space.project.outcomes if space.project else ())]
        yield space.id, "name", space.name
        yield space.id, "description", " ".join(filter(None, about))
    current = [slot(each.id, each.context_pack_version) for each in spaces.values()]
    for pack in graph.find(ContextPack, "slot", current):
        yield str(pack.project_id), "context pack", " ".join(entry.text for entry in pack.entries)
    if caller.holds("claims:read"):
        for claim in find_claims(graph, caller, index, ClaimSearch(q=text, limit=CLAIMS_CONSIDERED)).claims:
            if claim.project_id in spaces and claim.status in LIVE:
                yield claim.project_id, "claims", claim.claim


def _best_space(found: Mapping[str, Mapping[str, str]], text: str) -> tuple[str | None, str]:
    if not found:
        return None, "No Space shares a word with it."
    # A word that many Spaces have says little about any one.
    spread = Counter(term for terms in found.values() for term in terms)
    scores = {
        space_id: round(sum(_WEIGHTS[part] / spread[term] for term, part in terms.items()), 9)
        for space_id, terms in found.items()
    }
    best = max(sorted(scores), key=scores.__getitem__)
    parts = [
        f"{_quoted(text, terms)} in its {part}"
        for part in _WEIGHTS
        if (terms := [term for term, where in found[best].items() if where == part])
    ]
    tied = sum(score == scores[best] for score in scores.values()) - 1
    doubt = f" {tied} other Space(s) match as well as it does." if tied else ""
    return best, f"The Space has {'; '.join(parts)}.{doubt}"


def _session_type(text: str) -> tuple[SessionType, str]:
    """The first cue decides, since a note tends to begin with what is to be done."""
    cues = {term: kind for kind, words in _CUES.items() for term in terms_in(words)}
    for word in re.findall(r"\w+", text):
        for term in terms_in(word) & cues.keys():
            return cues[term], f'"{word}" suggests {cues[term]}.'
    return "discussion", "Nothing in it suggests more than a discussion."


def _quoted(text: str, terms: Collection[str]) -> str:
    """As the item spells them."""
    words = dict.fromkeys(word for word in re.findall(r"\w+", text) if not terms_in(word).isdisjoint(terms))
    return ", ".join(f'"{word}"' for word in list(words or terms)[:MOST_WORDS_QUOTED])
