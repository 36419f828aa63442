import asyncio
import json
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from claimgraph.api.client import AsyncClient, Client, ExtractionFailed, Invalid, Refusal, Unreadable
from tests.client_library.records import claim, observe
from tests.stand_in import stand_in

SECRET = "cg_sk_" + "hush" * 8


def test_the_url_and_key_come_from_the_environment(make, url, owner, monkeypatch):
    monkeypatch.setenv("CLAIMGRAPH_URL", url + "/")
    monkeypatch.setenv("CLAIMGRAPH_KEY", owner.secret + "\n")
    assert make(lambda kind: kind()).call("keys.principal").key_id == owner.key_id
    monkeypatch.delenv("CLAIMGRAPH_KEY")
    with pytest.raises(Invalid, match="set CLAIMGRAPH_KEY"):
        Client()


def test_no_repr_or_error_shows_the_key():
    def echo(request):
        return 400, {}, str(request.headers).encode()

    with stand_in(echo) as server, Client(server.url, key=SECRET) as client:
        assert SECRET not in repr([client, vars(client), client.observe])
        for mistake in (
            lambda: observe(client),
            lambda: Client(SECRET),
            lambda: Client(server.url, key=f"{SECRET}\nX: y"),
            lambda: Client(server.url, key=f"{SECRET}é"),
            lambda: Client(server.url.replace("//", f"//me:{SECRET}@"), key="key"),
            lambda: Client(f"{server.url}?key={SECRET}", key="key"),
        ):
            with pytest.raises(Refusal) as raised:
                mistake()
            assert SECRET not in "".join(traceback.format_exception(raised.value)) + repr(vars(raised.value))


def test_the_key_goes_to_no_proxy_for_loopback_and_follows_no_redirect(make, monkeypatch):
    with stand_in(lambda _: (200, {}, b"")) as other:
        monkeypatch.setenv("http_proxy", other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with (
            stand_in(lambda _: (307, {"location": other.url}, b"")) as server,
            pytest.raises(Unreadable, match="status 307"),
        ):
            observe(make(lambda kind: kind(f"{server.url}/memory/", key=SECRET)))
    assert ([each.path for each in server.requests], other.requests) == (["/memory/v1/observations"], [])


def test_fields_that_a_newer_server_adds_are_ignored(url, owner):
    def newer(request):
        answer = owner.get(request.path).text
        return 200, {}, json.dumps(json.loads(answer, object_hook=lambda old: old | {"new": [1]})).encode()

    with Client(url, key=owner.secret) as client, stand_in(newer) as server:
        made, space = claim(client, supports=observe(client)), owner.space()
        with Client(server.url, key="key") as older:
            assert older.why(made) == client.why(made)
            assert older.evidence(made) == client.evidence(made)
            assert older.call("spaces.get", space) == client.call("spaces.get", space)


def test_a_choice_that_a_newer_server_adds_is_given_as_text(url, owner):
    def newer(request):
        answer = owner.get(request.path).text.replace('"active"', '"dormant"').replace('"private"', '"guild"')
        return 200, {}, answer.encode()

    with Client(url, key=owner.secret) as client, stand_in(newer) as server:
        made, space = claim(client, supports=observe(client)), owner.space()
        with Client(server.url, key="key") as older:
            assert older.why(made).claim == replace(
                client.get_claim(made), status="dormant", visibility="guild"
            )
            assert [each.status for each in older.claims()] == ["dormant"]
            as_told = client.call("spaces.get", space).model_copy(update={"status": "dormant"})
            assert older.call("spaces.get", space) == as_told
            assert list(older.each("spaces.list")) == [as_told]


def test_a_failed_extraction_is_raised_and_not_tried_again(make):
    body = {"error": {"code": "EXTRACTION_FAILED", "message": "It failed."}, "meta": {"problem": "refused"}}
    with stand_in(lambda _: (502, {}, json.dumps(body).encode())) as server, pytest.raises(ExtractionFailed):
        make(lambda kind: kind(server.url, key="key")).call("extraction.extract")
    assert len(server.requests) == 1


def test_an_awaited_client_sends_nothing_from_a_second_event_loop(url, owner):
    client = AsyncClient(url, key=owner.secret)
    with asyncio.Runner() as first:
        first.run(observe(client))
        with asyncio.Runner() as second, pytest.raises(RuntimeError, match="another event loop"):
            second.run(observe(client))
        first.run(client.close())
    with Client(url, key=owner.secret) as blocking:
        assert len(list(blocking.observations())) == 1


def test_a_closed_client_says_so(client):
    client.close()
    with pytest.raises(RuntimeError, match="The client is closed"):
        observe(client)


def test_a_batch_takes_a_source_as_text_as_one_observation_does(client):
    (made,) = client.observe_all(
        [{"content": "Hot.", "subject_id": "kiln", "kind": "decision", "source": "log"}]
    )
    assert [each.observation_id for each in client.observations(source_ref="log")] == [made.observation_id]


def test_a_page_that_is_not_an_answer_is_unreadable(make):
    with stand_in(lambda _: (200, {}, b"<html>Sign in</html>")) as server:
        client = make(lambda kind: kind(server.url, key="key"))
        for attempt in (lambda: client.why("claim_0"), lambda: next(client.follow())):
            with pytest.raises(Unreadable):
                attempt()


def test_a_script_that_talks_to_a_server_loads_nothing_heavy(url, owner):
    script = f"""if True:
        import sys
        from claimgraph.api.client import Client
        Client({url!r}, key={owner.secret!r}).compile("Anything", subject_id="kiln")
        heavy = "networkx fastapi starlette uvicorn neo4j apsw cryptography claimgraph.api.routes"
        print([name for name in heavy.split() if name in sys.modules])
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_crowd_of_awaited_calls_is_answered_each_with_its_own(url, owner):
    async def main():
        async with AsyncClient(url, key=owner.secret) as client:
            return await asyncio.gather(*(observe(client, subject_id=str(n)) for n in range(50)))

    assert [receipt.subject_id for receipt in asyncio.run(main())] == list(map(str, range(50)))
