"""Turns a secret into a caller, and keeps that caller as current as the ledger."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256

from claimgraph.graph.access.caller import Caller, roles_of
from claimgraph.graph.access.records import ApiKey, Credential
from claimgraph.graph.errors import Unauthenticated
from claimgraph.graph.store.protocol import Store
from claimgraph.graph.store.reader import Reader

MOST_REMEMBERED = 10_000


def hash_secret(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


class Keyring:
    def __init__(self, store: Store, now: Callable[[], str]) -> None:
        self._store, self._now = store, now
        self._callers: dict[str, Caller] = {}

    def remembered(self, secret: str) -> Caller | None:
        """The caller as it was last seen. It must be confirmed before anything is done in its name."""
        return self._callers.get(hash_secret(secret))

    def look_up(self, secret: str) -> Caller:
        credential_id = Credential.id_for(hash_secret(secret))
        if (org_id := self._store.locate(credential_id)) is None:
            raise Unauthenticated
        with self._store.read(org_id) as session:
            graph = Reader(org_id, session)
            credential = graph.get(Credential, credential_id)
            if credential is None or (key := graph.get(ApiKey, credential.key_id)) is None:
                raise Unauthenticated
            return self.confirm(graph, Caller(org_id, key), committed=True)

    def confirm(self, graph: Reader, caller: Caller, *, committed: bool) -> Caller:
        """The caller as of this very transaction, so a revocation through any process is never missed.

        Only what is `committed` is remembered: the rest may yet be rolled back.
        """
        if caller.operator or caller.local:
            return caller
        if caller.access_sequence != graph.head.access_sequence:
            if (key := graph.get(ApiKey, caller.key.id)) is None:
                raise Unauthenticated
            roles = roles_of(graph, key.principal_id)
            caller = replace(caller, key=key, roles=roles, access_sequence=graph.head.access_sequence)
            if committed:
                if len(self._callers) >= MOST_REMEMBERED:
                    self._callers.clear()
                self._callers[key.key_hash] = replace(caller, view="principal")
        if caller.key.status(self._now()) != "active":
            raise Unauthenticated
        return caller
