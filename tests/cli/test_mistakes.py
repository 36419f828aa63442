"""Files, arguments and settings as people really give them."""

import gzip
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.errors import Invalid
from claimgraph.graph.store.sqlite.engine import SqliteStore
from tests.cli.in_process import InProcess
from tests.servers import COMMAND, environment

READERS = {
    "titen.jsonl": ("import",),
    "space.json": ("space", "import"),
    "backup.gz": ("restore",),
    "bundle.json": ("verify",),
    "checkpoint.json": ("verify", "--checkpoint"),
}


@pytest.fixture
def cli(shared_store, owner):
    return InProcess(shared_store.model_copy(update={"org": owner.org_id}))


@pytest.fixture
def written(cli, owner, tmp_path, monkeypatch):
    """One file of each kind, in the working folder."""
    monkeypatch.chdir(tmp_path)
    cli.text("space", "export", owner.space(), "space.json")
    cli.text("bundle", owner.claim(owner.observe()), "--out", "bundle.json")
    cli.text("checkpoint", "--out", "checkpoint.json", "--public-key", "key.pem")
    Path("titen.jsonl").write_bytes(owner.get("/v1/export").content)
    small = InProcess(Settings(data=tmp_path / "small"))
    small.text("org", "create", "Studio")
    small.text("backup", "backup.gz")


def test_a_file_given_to_the_wrong_command_is_sent_to_the_right_one(cli, written):
    for name, right in READERS.items():
        for wrong in set(READERS.values()) - {right}:
            if (name, wrong) == ("bundle.json", READERS["checkpoint.json"]):
                continue  # A bundle holds a checkpoint.
            key = ("--public-key", "key.pem") if wrong[0] == "verify" else ()
            assert f"`claimgraph {' '.join(right)}" in cli.refusal(*wrong, name, *key), (name, wrong)
    assert "`claimgraph restore`" in cli.refusal("verify", "backup.gz")


def test_an_export_that_was_packed_or_recoded_is_told_what_to_do(cli, written):
    Path("titen.jsonl.gz").write_bytes(gzip.compress(Path("titen.jsonl").read_bytes()))
    assert "Unpack it first" in cli.refusal("import", "titen.jsonl.gz")
    Path("wide.jsonl").write_text(Path("titen.jsonl").read_text("utf-8"), "utf-16")
    for flags in ((), ("--encoding", "utf-16")):
        assert "is a Titen export that is not in UTF-8" in cli.refusal("import", "wide.jsonl", *flags)


def test_proofs_still_check_after_windows_saved_them(cli, written):
    for path in map(Path, ("bundle.json", "checkpoint.json", "key.pem")):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert cli.json("verify", "bundle.json", "--public-key", "key.pem")["faults"] == []
    held = ("--checkpoint", "checkpoint.json", "--checkpoint", "bundle.json")
    assert cli.json("verify", *held, "--public-key", "key.pem")["intact"]
    Path("wide.json").write_text(Path("bundle.json").read_text("utf-8-sig"), "utf-16")
    assert "Save it as UTF-8" in cli.refusal("verify", "wide.json", "--public-key", "key.pem")


def test_a_pipe_is_not_imported(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "export.jsonl")
    assert "is a pipe" in cli.refusal("import", pipe)


@pytest.mark.parametrize("command", ["why", "lineage", "history", "claims", "retract"])
def test_an_argument_in_another_encoding_is_refused(cli, command):
    assert "is not UTF-8 text" in cli.refusal(command, os.fsdecode(b"caf\xe9"))


def test_a_path_that_the_system_refuses_is_named_in_one_line(cli, tmp_path):
    path = tmp_path / f"{'a' * 300}.ttl"
    for arguments in (("export", path), ("claims", "--data", path)):
        message = cli.refusal(*arguments)
        assert str(path) in message
        assert message.count("\n") == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no full device to write to.")
@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_output_to_a_full_disk_is_one_line(shared_store, owner, flags):
    command = [COMMAND, "claims", "--org", owner.org_id, *flags]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            command,
            env=environment(shared_store),
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    assert (run.returncode, run.stderr) == (1, "claimgraph: No space left on device.\n")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CLAIMGRAPH_ROOTS", "/srv/notes", 'JSON such as ["/srv/notes"]'),
        ("CLAIMGRAPH_ROOTS", '"/srv/notes"', 'JSON such as ["/srv/notes"]'),
        ("CLAIMGRAPH_PRIVATE_HOSTS", "['kiln']", 'JSON such as ["10.2.0.0/16"]'),
        ("CLAIMGRAPH_SECRETS", '{"github": "hunter2"}', 'JSON such as {"org_...": {'),
        ("CLAIMGRAPH_EXTRACTION", "maybe", "boolean"),
        ("CLAIMGRAPH_DATA", "~no-such-user/data", "no known user's home"),
        ("CLAIMGRAPH_BACKUPS", "~no-such-user/backups", "no known user's home"),
        ("CLAIMGRAPH_DATA", os.fsdecode(b"caf\xe9"), "UTF-8"),
    ],
    ids=ascii,
)
def test_a_bad_variable_is_named_with_its_form(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(Invalid, match=f"^{name} is not valid") as refused:
        Settings.overridden({})
    assert cause in refused.value.message
    assert "hunter2" not in refused.value.message


def test_a_checkpoint_and_its_key_cannot_be_given_one_file(cli, tmp_path):
    file = tmp_path / "kept"
    assert "a file each" in cli.refusal("checkpoint", "--out", file, "--public-key", file)
    assert not file.exists()


@pytest.mark.sqlite_only
def test_a_statement_runs_for_the_organization_that_the_flag_names(
    cli, shared_store, owner, stranger, monkeypatch
):
    """The environment names the owner's. SQLite stands in for Neo4j, and answers with its parameters."""
    monkeypatch.setattr(Settings, "_open_engine", lambda _, outdated: SqliteStore(shared_store.data))
    monkeypatch.setattr(
        SqliteStore, "query", lambda _, text, **given: [SimpleNamespace(data=lambda: given)], raising=False
    )
    asked = "cypher", "single_origin", "--neo4j", "bolt://never-opened.invalid"
    assert cli.json(*asked, "--org", stranger.org_id)["rows"] == [{"org_id": stranger.org_id}]
    assert cli.json(*asked, "--param", f"org_id={stranger.org_id}")["rows"] == [{"org_id": stranger.org_id}]
    assert cli.json(*asked)["rows"] == [{"org_id": owner.org_id}]
