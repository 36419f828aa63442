"""The calls that read the ledger, and those that give files."""

from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING, Unpack, get_args

import orjson

from claimgraph.api.client import keywords
from claimgraph.api.client.operations import Fields, Operation, named
from claimgraph.api.client.references import Ref, id_of
from claimgraph.api.client.session import Session
from claimgraph.api.client.twins import Answers, Yields
from claimgraph.graph.access.events import EventFilter, EventList, EventQuery, EventView

if TYPE_CHECKING:
    from claimgraph.graph.formats.titen.lines import PageType

EVENTS = Operation("GET", "/v1/events", EventQuery, EventList)
STREAM = Operation("GET", "/v1/events/stream", EventFilter, EventView)


class Auditing:
    _session: Session

    @Yields
    def events(
        self, /, *, limit: int | None = None, **fields: Unpack[keywords.EventListing]
    ) -> AsyncGenerator[EventView, None]:
        """The events so far, in the order of their commits."""
        return self._session.each(EVENTS, (), fields, "events", limit)

    @Yields
    def follow(self, /, **fields: Unpack[keywords.Following]) -> AsyncGenerator[EventView, None]:
        """The same events, and then each new one as it comes. None is lost or repeated on reconnecting."""
        return self._session.follow(STREAM, fields)

    @Answers
    async def bundle(self, /, record: Ref, **fields: Unpack[keywords.Bundling]) -> bytes:
        """A record's lineage with proofs, as a file that `claimgraph verify` checks with no server."""
        return await self._file("audit.bundle", [id_of(record)], fields)

    @Answers
    async def checkpoint(self) -> bytes:
        """A signed checkpoint of the ledger as it stands, as a file to keep."""
        return await self._file("audit.checkpoint", (), {})

    @Answers
    async def public_key(self) -> bytes:
        """The key that checks checkpoints and bundles, in PEM."""
        return await self._file("audit.public_key", (), {})

    @Yields
    async def export(
        self, /, *types: "PageType", **fields: Unpack[keywords.Exporting]
    ) -> AsyncGenerator[bytes, None]:
        """Pages of JSON Lines, in an order that `transfer.import` accepts. Keys come only if named."""
        from claimgraph.graph.formats.titen.lines import PageType

        for each in types or [each for each in get_args(PageType) if each != "keys"]:
            asked = {"type": each, **fields}
            while True:
                yield (page := await self._file("transfer.export", (), asked))
                header = orjson.loads(page.partition(b"\n")[0])
                if header["complete"]:
                    break
                asked["after"] = header["next_cursor"]

    async def _file(self, operation_id: str, ids: Sequence[str], fields: Fields) -> bytes:
        """By name, so that the modules that write these files are loaded only for those who ask for one."""
        operation: Operation[bytes] = named(operation_id)
        return await self._session.ask(operation, ids, fields)
