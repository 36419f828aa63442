"""Taking an erased text out of a belief that is not the eraser's to destroy. Its author's own words stay."""

import re
from collections.abc import Set
from functools import cache
from string import punctuation

from claimgraph.graph.erasure.redaction import redacted
from claimgraph.graph.evidence.records import Belief, Claim, Observation
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.spaces.knowledge.records import FileVersion, Revision
from claimgraph.graph.store.records import Record

_LEFT_ALONE = ("statement", "erased_at", "attribute", "fingerprint")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_WORD = re.compile(r"\S+")
_RUN_OF_CUTS = re.compile(f"{re.escape(REDACTED)}(?: +{re.escape(REDACTED)})+")


def borrowed_words(belief: Belief, texts: Set[str], now: str) -> Belief:
    """Its statement loses each word that the texts have, and any other field that has one goes whole."""
    if belief.erased_at:
        return belief
    erased, blank = _Vocabulary("\n".join(texts)), redacted(belief, now)
    left: dict[str, object] = {
        name: getattr(blank, name)
        for name, value in belief
        if name not in _LEFT_ALONE
        and value != getattr(blank, name)
        and any(map(erased.has, _words_in(value)))
    }
    if (statement := erased.cut_from(belief.statement)) != belief.statement:
        left["statement"] = statement
    if isinstance(belief, Claim) and left:
        left["fingerprint"] = None
        if "value" in left:
            left["value"] = REDACTED  # With none, it would leave its topic unseen by its rivals.
    return belief.but(**left)


def borrowed_wording(record: Observation | FileVersion | Revision, texts: Set[str], now: str) -> Record:
    """The same cut in what a memory or a note was said in.

    A file's checksum stays, or else the next indexing would read the words in again.
    """
    if record.erased_at:
        return record
    erased = _Vocabulary("\n".join(texts))
    if isinstance(record, Observation):
        content = erased.cut_from(record.content)
        return record if content == record.content else record.but(content=content, fingerprint=None)
    if isinstance(record, Revision) and record.reason:
        record = record.but(reason=erased.cut_from(record.reason))
    return record.but(text=erased.cut_from(record.text))


class _Vocabulary:
    """Words match as they do in a search, so in any case or inflection. Those such as "the" do not."""

    def __init__(self, text: str) -> None:
        from claimgraph.graph.context import words  # Slow to load.

        self._text, self._terms_in = text, words.terms_in
        wanted = words.query_terms(_with_plain_numbers(text)).wanted
        self._terms = {form for term in wanted for form in words.forms(term)}

    def cut_from(self, text: str) -> str:
        """Its lines and spacing stay."""
        left_of = cache(lambda word: REDACTED if self.has(word) else word)
        left = _WORD.sub(lambda word: left_of(word[0]), text)
        return text if left == text else _RUN_OF_CUTS.sub(REDACTED, left)

    def has(self, word: str) -> bool:
        if terms := self._terms_in(_with_plain_numbers(word)):
            return not self._terms.isdisjoint(terms)
        # A search passes over symbols, and over a word as long as a key.
        return bool(bare := word.strip(punctuation)) and bare in self._text


def _with_plain_numbers(text: str) -> str:
    """So that 4,217 and 4217 match, whichever of them was erased."""
    return f"{text} {_THOUSANDS.sub('', text)}" if "," in text else text


def _words_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [word for each in value for word in _words_in(each)]
    return str(value).split()
