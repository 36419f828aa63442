import asyncio
import inspect

import pytest

from claimgraph.api.client import AsyncClient, Client


class Stepped:
    """An `AsyncClient` whose every step is run on a real loop, so that one test serves both clients."""

    def __init__(self, client, runner):
        self.client, self.runner = client, runner

    def __getattr__(self, name):
        def call(*arguments, **fields):
            result = getattr(self.client, name)(*arguments, **fields)
            if isinstance(result, AsyncClient):
                return Stepped(result, self.runner)
            return self.items(result) if inspect.isasyncgen(result) else self.runner.run(result)

        return call

    def items(self, generator):
        async def step():
            return await anext(generator, None)

        while (item := self.runner.run(step())) is not None:
            yield item


@pytest.fixture(params=["blocking", "awaited"])
def make(request):
    """`make(lambda kind: kind(...))` gives a client of one kind, and closes it afterwards."""
    made = []

    def make(build):
        made.append(build(Client) if request.param == "blocking" else Stepped(build(AsyncClient), runner))
        return made[-1]

    with asyncio.Runner() as runner:
        yield make
        for client in made:
            client.close()


@pytest.fixture
def url(http):
    return str(http.base_url)


@pytest.fixture(params=["server", "in-process"])
def client(request, make, url, owner, shared_store):
    if request.param == "server":
        return make(lambda kind: kind(url, key=owner.secret))
    return make(lambda kind: kind.open(shared_store, org=owner.org_id))
