from hashlib import sha256
from http.client import HTTPConnection
from random import Random

import pytest

from claimgraph.graph.work.artifacts import reading, writing
from claimgraph.graph.work.artifacts.content import CHUNK_BYTES, Content
from claimgraph.graph.work.artifacts.records import LARGEST_ARTIFACT, Chunk
from tests.client import data, refusal
from tests.formats.backups import back_up, folder, restore
from tests.work.asking import agent_of, events_about, kinds_about, run_in
from tests.work.running import hired

LOG = b"cone,minutes\r\n8,410\r\n"


def claim(client, **fields):
    return f"/v1/artifacts/{data(client.post('/v1/artifacts', {'name': 'firing.csv'} | fields), 201)['id']}"


def upload(client, path, content, headers=(), **query):
    return client.request("POST", f"{path}/content", headers, content=content, params=query)


def stored(client, content=LOG, **fields):
    data(upload(client, path := claim(client, **fields), content))
    return path


def chunks(graph, operator):
    return graph.read(operator, lambda reader, _: reader.find(Chunk))


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES, CHUNK_BYTES + 1, LARGEST_ARTIFACT])
def test_the_exact_bytes_come_back(owner, size):
    path = stored(owner, content := Random(size).randbytes(size))
    assert sha256(owner.get(f"{path}/content").content).digest() == sha256(content).digest()
    verified = data(owner.post(f"{path}/verify", sha256=sha256(content).hexdigest().upper()))
    assert (verified["status"], verified["size"]) == ("verified", size)


def test_a_larger_file_is_refused_before_it_is_sent(owner, http):
    connection = HTTPConnection(http.base_url.host, http.base_url.port, timeout=30)
    headers = {"authorization": f"Bearer {owner.secret}", "content-length": str(LARGEST_ARTIFACT + 1)}
    connection.request("POST", f"{claim(owner)}/content", headers=headers)
    answer = connection.getresponse()
    assert (answer.status, b"16,777,216" in answer.read()) == (413, True)
    connection.close()


def test_a_claimed_checksum_binds_the_upload(owner):
    path = claim(owner, sha256=sha256(LOG).hexdigest())
    assert "not been uploaded" in refusal(owner.post(f"{path}/verify"), 409)
    refusal(owner.get(f"{path}/content"), 409)
    assert "SHA-256" in refusal(upload(owner, path, LOG[:-1]), 400)
    data(upload(owner, path, LOG))
    refusal(owner.post(f"{path}/verify", sha256="0" * 64), 409)
    assert "sha256" in refusal(owner.post("/v1/artifacts", name="x", sha256="z" * 64), 400)


def test_new_bytes_are_an_unverified_version_and_old_ones_stay(owner, graph, operator):
    path = stored(owner)
    data(owner.post(f"{path}/verify"))
    assert data(upload(owner, path, LOG))["status"] == "verified"
    changed = data(upload(owner, path, b"other", {"idempotency-key": "k"}))
    assert (changed["status"], changed["version"], changed["verified_by"]) == ("claimed", 4, None)
    refusal(upload(owner, path, b"third", {"idempotency-key": "k"}), 409)
    refusal(upload(owner, path, b"third", expected_version=3), 409)
    assert owner.get(f"{path}/content", version=2).content == LOG
    data(upload(owner, path, LOG))
    assert data(upload(owner, path, b"other", {"idempotency-key": "k"})) == changed
    assert (owner.get(f"{path}/content").content, len(chunks(graph, operator))) == (LOG, 2)
    kinds = [kind.removeprefix("artifact.") for kind in kinds_about(owner, changed["id"])]
    assert kinds == ["claimed", "created", "verified", "updated", "updated"]
    shown = str(events_about(owner, changed["id"]))
    assert "firing" not in shown
    assert sha256(LOG).hexdigest() not in shown


def test_damage_is_found_never_served_and_mended_by_an_upload(owner, graph, operator):
    path = stored(owner)
    (chunk,) = chunks(graph, operator)
    graph.write(operator, lambda tx, _: tx.change("test.damaged", chunk.but(base64="AAAA")))
    assert "checksum" in refusal(owner.get(f"{path}/content"), 409)
    assert data(owner.post(f"{path}/verify"))["status"] == "corrupt"
    data(upload(owner, path, LOG))
    assert data(owner.post(f"{path}/verify"))["status"] == "verified"


def test_nothing_is_served_as_active_content(owner):
    page = "<script>alert(1)</script>\x1b[2J\u202e窯".encode()
    path = stored(owner, page, name='../a"\r\nx: 窯.html', media_type="text/html")
    assert data(owner.get(f"{path}/preview"))["text"] == "<script>alert(1)</script>\ufffd[2J\ufffd窯"
    headers = owner.get(f"{path}/content").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''_._a%22__x_%20%E7%AA%AF.html"
    assert "sandbox" in headers["content-security-policy"]


def test_a_preview_is_short_and_only_of_unrestricted_text(owner):
    path = stored(owner, ("a" + "窯" * 100_000).encode())
    preview = data(owner.get(f"{path}/preview"))
    assert (len(preview["text"]), preview["truncated"]) == (16_000, True)
    data(owner.patch(path, expected_version=2, sensitivity="restricted"))
    previews = [owner.get(f"{path}/preview", version=2), owner.get(f"{stored(owner, b'%c' % 255)}/preview")]
    assert [(data(each)["status"], data(each)["text"]) for each in previews] == [
        ("withheld", None),
        ("binary", None),
    ]


def test_anothers_copy_cannot_be_seen_or_detected(owner, stranger, graph, operator):
    other, path = agent_of(owner), stored(owner)
    for outsider in (other, stranger):
        for suffix in ("", "/content", "/preview", "/history"):
            refusal(outsider.get(path + suffix), 404)
        refusal(upload(outsider, path, LOG), 404)
        assert data(outsider.get("/v1/artifacts", sha256=sha256(LOG).hexdigest()))["items"] == []
    stored(other)
    assert len(chunks(graph, operator)) == 2
    assert len(data(other.get("/v1/artifacts", sha256=sha256(LOG).hexdigest()))["items"]) == 1


def test_a_run_produces_its_artifacts_and_only_its_principals_attach_them(owner):
    agent, other = agent_of(owner), agent_of(owner)
    run = run_in(agent, space := owner.space())
    artifact = data(other.get(path := stored(agent, run_id=run)))
    assert artifact["space_id"] == space
    edges = data(owner.get(f"/v1/nodes/{run}/impact"))["edges"]
    assert (run, "produced", artifact["id"]) in [(e["source"], e["type"], e["target"]) for e in edges]
    refusal(other.post("/v1/artifacts", name="x", run_id=run), 404)
    refusal(upload(other, path, b"forged"), 403)
    assert data(other.post(f"{path}/verify"))["verified_by"] == other.principal_id
    assert data(agent.get(stored(agent, run_id="my-label")))["visibility"] == "private"


def test_an_archived_artifact_takes_no_changes_until_restored(owner):
    path = stored(owner, space_id=owner.space())
    data(owner.post(f"{path}/archive"))
    refusal(upload(owner, path, b"late"), 409)
    refusal(owner.post(f"{path}/verify"), 409)
    assert data(owner.post(f"{path}/restore"))["status"] == "claimed"


def test_a_backup_holds_the_bytes(empty_store, tmp_path):
    content, copy = Random(0).randbytes(3 * CHUNK_BYTES), folder(tmp_path / "copy")
    with empty_store.open_graph() as graph:
        operator = graph.operator(create=True)
        artifact = graph.write(operator, writing.claim, writing.NewArtifact(name="firing.bin"))
        graph.write(operator, writing.upload, artifact.id, Content.of(content), writing.Upload())
    back_up(empty_store, tmp_path / "backup")
    restore(copy, tmp_path / "backup")
    with copy.open_graph() as graph:
        assert graph.read(graph.operator(), reading.export, artifact.id, reading.AtVersion()).data == content


def test_a_worker_can_hand_in_its_work_after_the_run_ends_unless_it_was_stopped_before(owner):
    run, (kept, dismissed) = run_in(owner, owner.space()), (owner.colleague(), owner.colleague())
    hired(owner, run, kept)
    data(owner.post(f"/v1/workers/{hired(owner, run, dismissed)}/terminate"))
    data(owner.post(f"/v1/runs/{run}/cancel"))
    assert data(owner.get(stored(kept, run_id=run)))["actor_id"] == kept.principal_id
    refusal(dismissed.post("/v1/artifacts", name="late.csv", run_id=run), 404)
