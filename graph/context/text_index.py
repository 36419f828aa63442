"""Numbered texts in a tantivy index. It lives in memory, so nothing on disk needs erasing or repair."""

from collections.abc import Mapping
from math import log
from typing import cast

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder

from claimgraph.graph.context.words import ANALYZER, indexable

WRITER_HEAP_BYTES = 32_000_000
LARGE = 5000
"""From this many texts on, an index keeps its writer, whose threads merge segments in the background."""

_SCHEMA = (
    SchemaBuilder()
    .add_unsigned_field("number", indexed=True, fast=True)
    .add_boolean_field("present", indexed=True)
    .add_text_field("text", tokenizer_name="words", index_option="freq")
    .build()
)


def rarity(matching: int, among: int) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (among - matching + 0.5) / (matching + 0.5))


class TextIndex:
    def __init__(self) -> None:
        self._index = Index(_SCHEMA)
        self._index.register_tokenizer("words", ANALYZER)
        self._index.config_reader("manual")
        self._searcher = self._index.searcher()
        self._writer: IndexWriter | None = None
        self._changed = False
        self.size = 0

    def add(self, number: int, text: str) -> None:
        document = Document()
        document.add_unsigned("number", number)
        document.add_boolean("present", True)
        document.add_text("text", indexable(text))
        self._writing().add_document(document)
        self.size += 1

    def remove(self, number: int) -> None:
        self._writing().delete_documents_by_term("number", number)
        self.size -= 1

    def commit(self) -> None:
        if self._writer and self._changed:
            self._writer.commit()
            if self.size < LARGE:
                self._writer.wait_merging_threads()
                self._writer = None
            self._index.reload()
            self._searcher, self._changed = self._index.searcher(), False

    def matching(self, term: str) -> int:
        if self._held() == self.size:
            return self._searcher.doc_freq("text", term)
        # tantivy's own figure still counts what was removed, so it would differ after a restart.
        return cast("int", self._searcher.search(_term(term), 1, count=True).count)  # type: ignore[attr-defined]

    def search(
        self, weights: Mapping[str, float], limit: int, *, needs_all: bool
    ) -> tuple[list[float], list[int]]:
        """The best texts' scores and numbers, by BM25 with each term's rarity replaced by its weight."""
        searcher, held = self._searcher, self._held()
        clauses = [
            (
                Occur.Must if needs_all else Occur.Should,
                Query.boost_query(_term(term), weight / rarity(matching, held)),
            )
            for term, weight in weights.items()
            if (matching := searcher.doc_freq("text", term))
        ]
        if not clauses or not limit or (needs_all and len(clauses) < len(weights)):
            return [], []
        hits = searcher.search(Query.boolean_query(clauses), min(limit, held), count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in hits])
        return [score for score, _ in hits], cast("list[int]", numbers)

    def _held(self) -> int:
        """Texts that have been removed stay until their segment is merged."""
        return self._searcher.doc_freq("present", True)

    def _writing(self) -> IndexWriter:
        self._writer, self._changed = self._writer or self._index.writer(WRITER_HEAP_BYTES, 1), True
        return self._writer


def _term(term: str) -> Query:
    return Query.term_query(_SCHEMA, "text", term, "freq")
