import gzip
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.access.organizations import log_audit_view, system
from claimgraph.graph.audit import checkpoints, ledger_tree, signing
from claimgraph.graph.audit.checkpoints import Checkpoint
from claimgraph.graph.audit.verification import verify
from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.outside.permissions import Outside
from tests.audit.story import tell_story
from tests.cli.in_process import InProcess
from tests.client import refusal
from tests.clocks import from_now
from tests.stand_in import stand_in, trusted_tls


def grow(graph, events=1):
    graph.write(graph.operator(), lambda tx, who: [log_audit_view(tx, who, "test") for _ in range(events)])


def opened(store, tmp_path, to):
    graph = store.model_copy(update={"checkpoints_to": to, "signing_key": tmp_path / "key.pem"}).open_graph()
    return graph, system(graph.operator(create=True).org_id)


def test_the_route_gives_a_checkpoint_of_the_whole_ledger_and_adds_no_event(graph, owner):
    tell_story(owner)
    key = signing.parse_public_key(owner.get("/v1/audit/public-key").content, "key")
    first, second = (Checkpoint.model_validate_json(owner.get("/v1/audit/checkpoint").content) for _ in "12")
    found = verify(graph.store, owner.org_id, [first, second], key)
    assert (found.intact, first.size, second.size) == (True, found.events, found.events)
    assert "audit:read" in refusal(owner.colleague(["claims:read"]).get("/v1/audit/checkpoint"), 403)


def test_only_new_events_are_read_and_the_root_is_the_same(empty_store, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger_tree, "BLOCK", 4)
    monkeypatch.setattr(ledger_tree, "BLOCKS_PER_PAGE", 2)
    read, reading, signed = [], ledger_tree._events, []
    monkeypatch.setattr(ledger_tree, "_events", lambda *given: read.append(given[3]) or reading(*given))
    for events in (1, 1, 9, 3, 16, 5):
        graph, caller = opened(empty_store, tmp_path, None)
        with graph:
            grow(graph, events)
            read.clear()
            signed.append(graph.perform(caller, checkpoints.sign))
            assert sum(read) < events + 4
            assert verify(graph.store, caller.org_id, signed, bytes.fromhex(signed[0].public_key)).intact


def test_one_is_signed_each_day_on_which_the_ledger_grew(empty_store, tmp_path):
    graph, caller = opened(empty_store, tmp_path, str(tmp_path / "sent"))

    def sent_after(hours):
        graph.now = lambda: from_now(hours=hours)
        graph.perform(caller, checkpoints.sign_daily)
        return [Checkpoint.model_validate_json(p.read_bytes()).size for p in sorted(tmp_path.glob("sent/*"))]

    with graph:
        assert sent_after(0) == [2]
        grow(graph)
        assert [sent_after(hours) for hours in (23, 25, 100)] == [[2], [2, 3], [2, 3]]


def test_one_that_a_host_refuses_is_sent_again_until_it_is_taken(empty_store, tmp_path, monkeypatch):
    serving = trusted_tls("127.0.0.1", monkeypatch)
    statuses = iter([503, 200])
    with stand_in(lambda _: (next(statuses), {"content-length": "0"}, b""), serving) as host:
        graph, caller = opened(empty_store, tmp_path, f"{host.url}/in")
        with graph:
            with pytest.raises(Unavailable, match="503"):
                graph.perform(caller, checkpoints.sign_daily)
            for _ in range(2):
                graph.perform(caller, checkpoints.sign_daily)
    first, second = (Checkpoint.model_validate_json(request.body) for request in host.requests)
    assert (first, graph.outside.private_hosts) == (second, ())


def test_a_url_without_tls_is_refused():
    with pytest.raises(Invalid, match="https://"):
        Settings.overridden({"checkpoints_to": "http://127.0.0.1/in"})


def test_those_who_need_the_key_at_once_get_the_same_one(tmp_path):
    outside = Outside(signing_key=tmp_path / "keys" / "key.pem")
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(signing.public_pem, [outside] * 8))) == 1
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("keys/*")] == [0o600]


def test_the_key_is_in_no_store_or_backup_and_a_damaged_one_is_not_replaced(tmp_path):
    cli, key = InProcess(Settings(data=tmp_path)), tmp_path / signing.KEY_FILE_NAME
    cli.text("org", "create", "Kiln")
    cli.text("checkpoint")
    cli.text("backup", tmp_path / "b.gz")
    held = gzip.decompress((tmp_path / "b.gz").read_bytes()) + (tmp_path / "claimgraph.db").read_bytes()
    assert key.read_bytes().splitlines()[1] not in held
    key.write_text("damaged")
    assert "CLAIMGRAPH_SIGNING_KEY" in cli.refusal("checkpoint")
    assert key.read_text() == "damaged"
