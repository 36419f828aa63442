"""The two clients. They differ only in how they wait."""

from collections.abc import AsyncGenerator, Generator
from copy import copy
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from claimgraph.api.client import by_name
from claimgraph.api.client.asking import Asking
from claimgraph.api.client.auditing import Auditing
from claimgraph.api.client.by_name import Argument
from claimgraph.api.client.contexts import Contexts
from claimgraph.api.client.session import RETRIES, TIMEOUT_SECONDS, Session
from claimgraph.api.client.twins import Answers, Awaited, Blocking, drained, finished
from claimgraph.api.client.writing import Writing
from claimgraph.graph.access.caller import View
from claimgraph.graph.errors import Invalid

if TYPE_CHECKING:
    from claimgraph.api.settings import Settings

T = TypeVar("T")


class _Calls(Writing, Asking, Contexts, Auditing):
    def __init__(
        self,
        url: str | None = None,
        *,
        key: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        """Talk to a server. `url` and `key` default to CLAIMGRAPH_URL and CLAIMGRAPH_KEY."""
        from claimgraph.api.client.remote import AwaitedRemote, BlockingRemote

        link = BlockingRemote if isinstance(self, Blocking) else AwaitedRemote
        self._session = Session(link(url, key), timeout, retries)

    @classmethod
    def open(
        cls,
        data: "str | PathLike[str] | Settings | None" = None,
        *,
        neo4j: str | None = None,
        org: str | None = None,
        key: str | None = None,
    ) -> Self:
        """Work on a store in this process, as its owner or with a key. The default is the command line's."""
        from claimgraph.api.client.local import AwaitedLocal, BlockingLocal
        from claimgraph.api.settings import Settings

        if isinstance(data, Settings):
            settings = data.model_copy(update={"org": org or data.org})
        elif isinstance(data, str) and (not data or "://" in data):
            raise Invalid("A data folder is needed. For a server use Client(url), and for Neo4j pass neo4j=.")
        else:
            settings = Settings.overridden({"data": data, "neo4j": neo4j, "org": org})
        client = cls.__new__(cls)
        client._session = Session(
            (BlockingLocal if issubclass(cls, Blocking) else AwaitedLocal)(settings, key)
        )
        return client

    def using(
        self,
        *,
        view: View | None = None,
        idempotency_key: str | None = None,
        timeout: float | None = None,
        retries: int | None = None,
    ) -> Self:
        """The same client with other options. The two share their connections, and close together."""
        options: dict[str, Any] = {
            "view": view,
            "idempotency_key": idempotency_key,
            "timeout": timeout,
            "retries": retries,
        }
        other = copy(self)
        other._session = replace(self._session, **{name: v for name, v in options.items() if v is not None})
        return other

    @Answers
    async def close(self) -> None:
        """Let go of the connections or the store."""
        await self._session.link.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._session.link.place}>"


class Client(_Calls, Blocking):
    """claimgraph, with calls that block. It is safe to share between threads."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    @overload
    def call(self, operation_id: str, /, *arguments: Argument, returns: type[T], **fields: object) -> T: ...
    @overload
    def call(self, operation_id: str, /, *arguments: Argument, **fields: object) -> Any: ...
    def call(self, operation_id: str, /, *arguments: Argument, returns: Any = None, **fields: object) -> Any:
        """Any operation. `returns` is checked against the route, and tells a type checker what comes back."""
        return finished(by_name.call(self._session, operation_id, arguments, fields, returns))

    @overload
    def each(
        self, operation_id: str, /, *arguments: Argument, returns: type[T], **fields: object
    ) -> Generator[T, None, None]: ...
    @overload
    def each(
        self, operation_id: str, /, *arguments: Argument, **fields: object
    ) -> Generator[Any, None, None]: ...
    def each(self, operation_id: str, /, *arguments: Argument, returns: Any = None, **fields: object) -> Any:
        """The items of any list, across its pages, or the messages of any stream."""
        return drained(by_name.each(self._session, operation_id, arguments, fields, returns))


class AsyncClient(_Calls, Awaited):
    """claimgraph, with calls that are awaited."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.close()

    @overload
    async def call(
        self, operation_id: str, /, *arguments: Argument, returns: type[T], **fields: object
    ) -> T: ...
    @overload
    async def call(self, operation_id: str, /, *arguments: Argument, **fields: object) -> Any: ...
    async def call(
        self, operation_id: str, /, *arguments: Argument, returns: Any = None, **fields: object
    ) -> Any:
        """Any operation. `returns` is checked against the route, and tells a type checker what comes back."""
        return await by_name.call(self._session, operation_id, arguments, fields, returns)

    @overload
    def each(
        self, operation_id: str, /, *arguments: Argument, returns: type[T], **fields: object
    ) -> AsyncGenerator[T, None]: ...
    @overload
    def each(
        self, operation_id: str, /, *arguments: Argument, **fields: object
    ) -> AsyncGenerator[Any, None]: ...
    def each(self, operation_id: str, /, *arguments: Argument, returns: Any = None, **fields: object) -> Any:
        """The items of any list, across its pages, or the messages of any stream."""
        return by_name.each(self._session, operation_id, arguments, fields, returns)
