"""One store, its servers and its writers, through a run of faults."""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.client import Client, http_to
from tests.faults.forks import Server, require_intact
from tests.faults.writers import Writer
from tests.servers import new_owner
from tests.waiting import GIVE_UP_SECONDS

ORGANIZATIONS, WRITERS = 2, 6
MOST_WRITES_BEFORE_A_FAULT = 60
EAGER_CHECKPOINTS = {
    "graph.store.sqlite.checkpointing.PAGES_BETWEEN_CHECKPOINTS": 20,
    "graph.store.sqlite.checkpointing.LONGEST_LOG_PAGES": 80,
}
"""So that a fault often meets a checkpoint, or a log that is starting over."""


class Trial:
    """The seed fixes what each writer sends, and after how many answers each fault comes."""

    def __init__(self, settings, seed, servers=1, constants=()):
        self.settings, self.random, self._constants = settings, Random(seed), constants
        self._owners = [new_owner(settings) for _ in range(ORGANIZATIONS)]
        self.writers = [
            Writer(f"kiln-{n}", self._owners[n % ORGANIZATIONS], Random(self.random.random()))
            for n in range(WRITERS)
        ]
        self.servers, self._clients, self._faults = [None] * servers, [None] * servers, Counter()
        self._pool, self._routing = ThreadPoolExecutor(WRITERS), Random(seed)

    def __enter__(self):
        try:
            for place in range(len(self.servers)):
                self.start(place)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *raised):
        for server in filter(None, self.servers):
            server.kill()
        self._pool.shutdown()
        for http in filter(None, self._clients):
            http.close()

    @property
    def counts(self):
        return sum((writer.counts for writer in self.writers), self._faults)

    def start(self, place=0):
        self.servers[place] = Server(self.settings, self._constants)
        if self._clients[place]:
            self._clients[place].close()
        url = self.servers[place].listening().url
        self._clients[place] = http_to(url, verify=False)

    def client(self, writer):
        return Client(self._routing.choice(self._clients), writer.issued)

    def under_load(self, fault):
        """Bring about a fault at a random moment, while every writer is at work."""
        answered, over = threading.Semaphore(0), threading.Event()

        def keep_writing(writer):
            while not over.is_set() and writer.write(self.client(writer)):
                answered.release()

        writing = [self._pool.submit(keep_writing, writer) for writer in self.writers]
        try:
            for _ in range(self.random.randint(1, MOST_WRITES_BEFORE_A_FAULT)):
                while not answered.acquire(timeout=0.1) and not any(each.done() for each in writing):
                    pass
            time.sleep(self.random.uniform(0, 0.02))
            stopped_early = any(each.done() for each in writing)
            fault()
        finally:
            over.set()
            for each in writing:
                each.result()
        assert not stopped_early, "A write failed before any fault."

    def kill_a_server(self):
        place = self.random.randrange(len(self.servers))
        self.under_load(self.servers[place].kill)
        self._faults["kill"] += 1
        if self.random.random() < 0.2:
            recovering = Server(self.settings, self._constants)
            time.sleep(self.random.uniform(0, 0.1))
            recovering.kill()
            self._faults["kill while starting"] += 1
        self.start(place)
        self.check()

    def kill_neo4j(self, neo4j):
        """As soon as its transaction log grows, so that a commit is likely to be stored but unanswered."""

        def in_mid_commit():
            log = max(neo4j.home.glob("data/transactions/neo4j/neostore.transaction.db.*"))
            size, deadline = log.stat().st_size, time.monotonic() + GIVE_UP_SECONDS
            while log.stat().st_size == size and time.monotonic() < deadline:
                pass
            neo4j.process.kill()
            neo4j.kill()

        try:
            self.under_load(in_mid_commit)
        finally:
            if neo4j.process.poll() is not None:
                neo4j.start()
        self._faults["kill of Neo4j"] += 1
        self.check()

    def check(self):
        """Verify the store, retry what was unanswered, and look for all that was acknowledged."""

        def retry(writer):
            assert not writer.unanswered or writer.write(self.client(writer)), "A retry failed."

        require_intact(self.settings)
        list(self._pool.map(retry, self.writers))
        list(self._pool.map(lambda writer: writer.check(self.client(writer)), self.writers))
        for owner in self._owners:
            self._check_retractions(owner)
        if not self.settings.neo4j:
            self._check_files()

    def _check_retractions(self, owner):
        own = [writer for writer in self.writers if writer.issued is owner]
        listed = self.client(own[0]).get("/v1/retractions", limit=1000).json()["data"]["retractions"]
        stored = {each["retraction_id"]: bool(each["undone_at"]) for each in listed}
        assert stored == {id: id in writer.undone for writer in own for id in writer.retractions}

    def _check_files(self):
        held = b"".join(file.read_bytes() for file in self.settings.folder.glob("claimgraph.db*"))
        marks = {mark.decode() for mark in re.findall(rb"mark[0-9a-f]{16}", held)}
        assert marks, "The store's files cannot be searched."
        for writer in self.writers:
            assert marks.isdisjoint(writer.erased_marks), "Purged text is still in the store's files."
