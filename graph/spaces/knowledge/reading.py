"""Finding notes, their tags and their texts. It all comes from the index, and no file is read."""

from collections import Counter
from dataclasses import dataclass

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence.records import LIVE
from claimgraph.graph.inputs import Identifier, Prose, Query
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces.knowledge.markdown import tag_name
from claimgraph.graph.spaces.knowledge.records import EpistemicType, FileVersion, KnowledgeItem
from claimgraph.graph.spaces.querying import CuratedQuery, matching
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY


class KnowledgeQuery(CuratedQuery):
    epistemic_type: EpistemicType | None = None
    path: Prose | None = None
    tag: Identifier | None = Field(None, description="Also finds the tags under it: `kiln` finds `kiln/gas`.")


class TagQuery(Page):
    space_id: Identifier | None = None


class TextQuery(Query):
    version: int | None = Field(None, ge=1, description="Of the knowledge item. By default, the latest.")


@dataclass(slots=True)
class Tag:
    tag: str
    count: int


def query(graph: Reader, caller: Caller, index: SearchIndex, asked: KnowledgeQuery) -> Listing[KnowledgeItem]:
    wanted = tag_name(asked.tag or "") + "/"

    def tagged(item: KnowledgeItem) -> bool:
        return any(f"{tag}/".startswith(wanted) for tag in item.tags)

    return matching(graph, caller, index, KnowledgeItem, asked, tagged if asked.tag else None)


def tags(graph: Reader, caller: Caller, asked: TagQuery) -> Listing[Tag]:
    index, value = ("project_id", asked.space_id) if asked.space_id else (EVERY, "")
    notes = graph.scan(KnowledgeItem, index, [value], caller.sight.where(status=LIVE))
    counts = Counter(tag for note in notes for tag in note.tags)
    return Listing(*slice_of([Tag(*each) for each in sorted(counts.items())], asked.cursor, asked.limit))


def text_of(graph: Reader, caller: Caller, item_id: str, asked: TextQuery) -> FileVersion:
    item = caller.fetch(graph, KnowledgeItem, item_id)
    if asked.version:
        if asked.version > item.version:
            raise Invalid.field("version", f"must be at most {item.version}, the latest")
        records = (version.record for version in graph.versions(item_id))
        item = next(
            each for each in records if isinstance(each, KnowledgeItem) and each.version == asked.version
        )
    if item.file_version_id is None:
        raise Conflict("The knowledge item had no file at that version. Its text is in its revision.")
    return caller.fetch(graph, FileVersion, item.file_version_id)
