"""A real full disk where one can be mounted, and everywhere a limit on the size of files."""

import os
import resource
import shutil
import subprocess
from contextlib import suppress
from functools import partial

import pytest

from claimgraph.api.settings import Settings
from tests.client import connected, data, observation, refusal
from tests.faults.forks import serving
from tests.faults.trials import EAGER_CHECKPOINTS, Trial
from tests.servers import new_owner, run_command

ROOM = 70_000


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder]
    if os.geteuid() or not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs, which root usually has")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 20))


def write_until_refused(trial, squeeze):
    """The log may have room left, and a purge gives some back."""
    for writer in trial.writers:
        for _ in range(500):
            squeeze()
            if not writer.write(trial.client(writer)):
                break
    return {refusal(writer.answer, 503) for writer in trial.writers}


def require_reads(trial):
    for writer in trial.writers:
        client = trial.client(writer)
        listed = data(client.get("/v1/observations", subject_id=writer.subject, limit=1000))["observations"]
        assert [each["observation_id"] for each in listed] == list(writer.observations)
        data(client.post("/v1/context/preview", subject_id=writer.subject, task="kiln", max_tokens=500))
        assert data(client.get("/readyz"))["ready"]


@pytest.mark.parametrize("constants", [{}, EAGER_CHECKPOINTS], ids=["usual", "eager checkpoints"])
def test_a_full_disk_refuses_writes_serves_reads_and_recovers_by_itself(disk, constants):
    with Trial(Settings(data=disk / "store"), seed=1, constants=constants) as trial:
        for _ in range(2):
            trial.under_load(partial(fill, disk))
            for message in write_until_refused(trial, partial(fill, disk)):
                assert "disk is full" in message
            require_reads(trial)
            (disk / "ballast").unlink()
            trial.check()


def test_a_server_that_is_killed_on_a_full_disk_starts_there_again(disk):
    with Trial(Settings(data=disk / "store"), seed=2) as trial:
        trial.under_load(partial(fill, disk))
        write_until_refused(trial, partial(fill, disk))
        trial.servers[0].kill()
        trial.start()
        require_reads(trial)
        (disk / "ballast").unlink()
        trial.check()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process")
def test_files_that_cannot_grow_do_the_same(tmp_path):
    with Trial(Settings(data=tmp_path), seed=3, constants=EAGER_CHECKPOINTS) as trial:
        limit = partial(resource.prlimit, trial.servers[0].process.pid, resource.RLIMIT_FSIZE)
        usual = limit()
        trial.under_load(lambda: limit((100_000, usual[1])))
        write_until_refused(trial, lambda: None)
        require_reads(trial)
        limit(usual)
        trial.check()


def test_a_store_on_a_full_disk_can_be_backed_up_to_another(disk, tmp_path):
    store = Settings(data=disk / "store")
    owner = new_owner(store)
    with serving(store) as server, connected(server.url, owner) as client:
        client.observe()
        fill(disk)
        refusal(client.post("/v1/observations", observation()), 503)
        run = run_command(store, "backup", tmp_path / "rescue.backup.gz")
    said = " ".join(run.stderr.split())
    assert run.returncode == 1
    assert "The backup is whole" in said
    assert "disk is full" in said
    assert run_command(store, "restore", tmp_path / "rescue.backup.gz", "--dry-run").returncode == 0


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """A store of which every kind of output is larger than `ROOM`, and a claim and a Space in it."""
    store = Settings(data=tmp_path_factory.mktemp("stocked"))
    owner = new_owner(store)
    with serving(store) as server, connected(server.url, owner) as client:
        sources = [client.observe(os.urandom(8000).hex()) for _ in range(12)]
        for _ in range(40):
            claim = client.claim(*sources[1:], contradicts=sources[:1], statement=os.urandom(1900).hex())
        space = client.space()
        for _ in range(ROOM // 30_000 + 1):
            client.observe(os.urandom(15_000).hex(), project_id=space)
        yield store, {"claim": claim, "space": space}


@pytest.mark.parametrize(
    "words",
    [
        "backup out.backup.gz",
        "export out.json",
        "space export {space} out.json",
        "bundle {claim} --out out.json",
        "impact --source firing-log --csv old.csv",
    ],
)
def test_output_that_does_not_fit_leaves_no_part_of_itself_and_spoils_no_earlier_file(
    stocked, tmp_path, words
):
    store, ids = stocked
    (tmp_path / "old.csv").write_text("Last week's")
    limited = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (ROOM, ROOM))
    run = run_command(store, *words.format(**ids).split(), cwd=tmp_path, preexec_fn=limited)
    assert run.returncode == 1
    assert "cannot be written: File too large" in run.stderr
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.csv": "Last week's"}
