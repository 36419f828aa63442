"""Numbered texts, found by their terms. It lives in memory, so nothing on disk needs erasing or repair.

A text scores the weights of the terms that it has, times its brevity. Both are whole numbers, and neither
depends on the other texts. tantivy's BM25 does: its averages still count texts that were removed, so the same
records would score differently after a restart.
"""

from array import array
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple, cast
from zlib import crc32

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from claimgraph.graph.context.words import ANALYZER, forms, indexable

MOST_LOOSE = 256
"""So many texts are quicker to look through than to commit. A small subject never needs tantivy."""
WRITER_HEAP_BYTES = 24_000_000
"""With less, merging its many segments takes as much memory, and a third more time."""

_SCHEMA = (
    SchemaBuilder()
    .add_unsigned_field("number", indexed=True, fast=True)
    .add_float_field("lift", fast=True)
    .add_text_field("text", tokenizer_name="words", index_option="basic")
    .build()
)


class Hits(NamedTuple):
    best: list[tuple[int, int]]
    """Each text's score and number, from the best down."""
    unseen: float
    """No match that was left out scores more. It is 0 if none was."""


class TextIndex:
    def __init__(self) -> None:
        self.size = self._characters = 0
        self._lifts = array("d")
        """Brevity, plus a fraction that settles which of many equal matches make the cut."""
        self._waiting: dict[int, str] = {}
        """The texts that tantivy does not have yet."""
        self._loose: dict[int, str] = {}
        """Their terms, between spaces, once they are committed."""
        self._removed: list[int] = []
        self._index: Index | None = None
        self._writer: IndexWriter | None = None
        self._searcher: Searcher | None = None
        self._ever_removed = False

    def add(self, record_id: str, text: str) -> int:
        number = len(self._lifts)
        text = self._waiting[number] = indexable(text)
        words = text.count(" ") + 1
        if len(text) > 12 * words:
            words = len(ANALYZER.analyze(text))
        self._lifts.append(_brevity(words) + crc32(record_id.encode()) / 2**32)
        self.size, self._characters = self.size + 1, self._characters + len(text)
        return number

    def pass_over(self) -> None:
        """Count a text that has no term that will ever be asked for."""
        self.size += 1

    def remove(self, number: int) -> None:
        self._loose.pop(number, None)
        if self._waiting.pop(number, None) is None:
            self._removed.append(number)
        self.size -= 1

    @property
    def bytes_held(self) -> int:
        """Roughly. A loose text is held as it is and as terms."""
        loose = sum(map(len, self._loose.values()))
        return self._characters // 2 + 3 * loose + 400 * len(self._loose) + (200_000 if self._index else 0)

    @property
    def needs_writer(self) -> bool:
        return bool(self._writer or self._removed) or len(self._waiting) > MOST_LOOSE

    def spill(self) -> None:
        """Hand waiting texts to tantivy, if there are enough. Its own thread indexes them."""
        if not self.needs_writer:
            return
        if self._index is None:
            self._index = Index(_SCHEMA)
            self._index.register_tokenizer("words", ANALYZER)
            self._index.config_reader("manual")
        writer = self._writer = self._writer or self._index.writer(WRITER_HEAP_BYTES, 1)
        if self._removed:
            # `delete_documents_by_term` would silently delete nothing, since the field is unsigned.
            writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "number", self._removed))
            self._ever_removed = True
        for number, text in self._waiting.items():
            document = Document()
            document.add_unsigned("number", number)
            document.add_float("lift", 2 ** self._lifts[number] - 2)  # tantivy weighs by log2(2 + value).
            document.add_text("text", text)
            writer.add_document(document)
        self._waiting, self._loose, self._removed = {}, {}, []

    def commit(self) -> None:
        self.spill()
        if self._index and self._writer:
            self._writer.commit()
            self._writer.wait_merging_threads()
            self._index.reload()
            self._writer, self._searcher = None, self._index.searcher()
        for number in self._waiting.keys() - self._loose.keys():
            self._loose[number] = f" {' '.join(set(ANALYZER.analyze(self._waiting[number])))} "

    def matching(self, term: str) -> int:
        count = len(self._loose_with(term))
        if self._searcher and not self._ever_removed and len(forms(term)) == 1:
            return count + self._searcher.doc_freq("text", term)
        # The quick figure still counts what was removed.
        return count + (self._searcher.search(_having(term), 1).count if self._searcher else 0)  # type: ignore[attr-defined]

    def search(
        self, weights: Mapping[str, int], needed: Collection[str], most: int, *, all_needed: bool = False
    ) -> Hits:
        """The best of the texts that have one of the `needed` terms, or all of them."""
        loose = {term: self._loose_with(term) for term in weights}
        having = [loose[term] for term in needed]
        found = [
            (sum(weights[term] for term in weights if number in loose[term]) * self._lifts[number], number)
            for number in (set.intersection if all_needed else set.union)(*having)
        ]
        if self._searcher:
            hits = self._searcher.search(
                _query(weights, needed, all_needed), min(most, self.size) + 1, False, weight_by_field="lift"
            ).hits
            numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
            found += zip([score for score, _ in hits], cast("list[int]", numbers), strict=True)
        found.sort(reverse=True)
        lifts = self._lifts
        best = [(round(score / lifts[number]) * int(lifts[number]), number) for score, number in found[:most]]
        best.sort(reverse=True)
        return Hits(best, found[most][0] if len(found) > most else 0)

    def _loose_with(self, term: str) -> set[int]:
        spaced = [f" {form} " for form in forms(term)]
        return {number for form in spaced for number, terms in self._loose.items() if form in terms}


@lru_cache(maxsize=4096)
def _brevity(words: int) -> int:
    """Out of 100. A long text has many terms by chance."""
    return round(float(100 / (1 + words / 20) ** 0.25))


def _query(weights: Mapping[str, int], needed: Collection[str], all_needed: bool) -> Query:
    scored = {term: Query.const_score_query(_having(term), weight) for term, weight in weights.items()}
    query = Query.boolean_query([(Occur.Must if all_needed else Occur.Should, scored.pop(t)) for t in needed])
    for optional in scored.values():
        # Nested, tantivy skips through each term's texts. Side by side, it would read them all.
        query = Query.boolean_query([(Occur.Must, query), (Occur.Should, optional)])
    return query


def _having(term: str) -> Query:
    each = [Query.term_query(_SCHEMA, "text", form, "basic") for form in forms(term)]
    return Query.boolean_query([(Occur.Should, query) for query in each]) if each[1:] else each[0]
