"""The routes that every managed type has in the same form."""

from typing import Any

from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Handler, Router
from claimgraph.graph.access.paging import Page
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.changing import Act, Edit
from claimgraph.graph.managed.reading import KnownAt, Listing, ListQuery
from claimgraph.graph.managed.records import Managed


class StandardRoutes:
    """Declares routes under `path` that need `<domain>:read` or `<domain>:write`."""

    def __init__(self, router: Router, path: str, model: type[Managed], domain: str | None = None) -> None:
        self._router, self._path, self._model = router, path, model
        self._domain, self._noun = domain or router.family, model.lifecycle.noun

    def get(self, name: str = "get") -> None:
        async def handler(id: str, query: KnownAt, call: Call) -> Envelope[Any]:
            return await call.read(reading.get, self._model, id, query)

        self._read("/{id}", self._named(handler, name, f"One {self._noun}.", self._model))

    def list(self, query: type[ListQuery] = ListQuery, name: str = "list") -> None:
        async def handler(query: ListQuery, call: Call) -> Envelope[Any]:
            return await call.read(reading.listed, self._model, query)

        about = f"Each {self._noun} that the caller can see, oldest first."
        self._read("", self._named(handler, name, about, self._listing, query=query))

    def history(self, name: str = "history") -> None:
        async def handler(id: str, query: Page, call: Call) -> Envelope[Any]:
            return await call.read(reading.versions, self._model, id, query)

        about = f"Every version of one {self._noun}, with who made it and why."
        self._read("/{id}/history", self._named(handler, name, about, self._listing))

    def update(self, edit: type[Edit], name: str = "update") -> None:
        async def handler(id: str, body: Edit, call: Call) -> Envelope[Any]:
            return await call.write(changing.update, self._model, id, body)

        named = self._named(handler, name, f"Edit one {self._noun}.", self._model, body=edit)
        self._router.patch(f"{self._path}/{{id}}", f"{self._domain}:write")(named)

    def move(self, verb: str, to: str, event: str) -> None:
        async def handler(id: str, body: Act, call: Call) -> Envelope[Any]:
            return await call.write(changing.move, self._model, id, to, event, body)

        named = self._named(handler, verb, f"Make one {self._noun} {to}.", self._model)
        self._router.post(f"{self._path}/{{id}}/{verb}", f"{self._domain}:write")(named)

    @property
    def _listing(self) -> Any:
        return Listing[self._model]  # type: ignore[name-defined]

    def _read(self, suffix: str, handler: Handler) -> None:
        self._router.get(self._path + suffix, f"{self._domain}:read")(handler)

    @staticmethod
    def _named(handler: Handler, name: str, about: str, data: Any, **inputs: type) -> Handler:
        handler.__name__, handler.__doc__ = name, about
        handler.__annotations__ |= {"return": Envelope[data], **inputs}
        return handler
