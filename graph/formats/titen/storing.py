"""Storing a batch of entries, all or none, in the same few store calls whatever its size."""

from collections import defaultdict
from collections.abc import Sequence

from claimgraph.graph.access.caller import CURRENT, Caller
from claimgraph.graph.access.keys import store_key
from claimgraph.graph.access.records import ApiKey, Credential, KeyUse, Membership, Workspace
from claimgraph.graph.errors import Conflict
from claimgraph.graph.evidence.observations import append
from claimgraph.graph.formats.titen.admission import Admission
from claimgraph.graph.formats.titen.claim_import import store_claims
from claimgraph.graph.formats.titen.entries import AnyEntry, Entry
from claimgraph.graph.formats.titen.lines import KeyLine, MembershipLine
from claimgraph.graph.formats.titen.reading import on_line
from claimgraph.graph.formats.titen.retraction_import import adopt_retractions
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.records import Space


def store_entries(tx: Transaction, caller: Caller, entries: Sequence[AnyEntry]) -> list[AnyEntry]:
    """Gives those that were new, in the order in which they were stored."""
    admission = Admission(tx, caller, entries)
    new: defaultdict[str, list[AnyEntry]] = defaultdict(list)
    for entry in admission.new_entries():
        new[entry.line.type].append(entry)
    _store_keys(tx, new["api_key"])
    _store_named(tx, new["workspace"], Workspace, "name")
    new["membership"] = _store_memberships(tx, new["membership"])
    _store_named(tx, new["project"], Space, "reference")
    admission.note_stored(append(tx, [entry.record for entry in new["observation"]], "observation.imported"))
    adopt_retractions(tx, caller, [entry.record for entry in new["observation"]])
    new["claim"] = store_claims(tx, admission, new["claim"])
    return [entry for stored in new.values() for entry in stored]


def _store_keys(tx: Transaction, entries: Sequence[Entry[KeyLine, ApiKey]]) -> None:
    taken = set(tx.get_many(Credential, [Credential.id_for(entry.record.key_hash) for entry in entries]))
    for number, line, key, _ in entries:
        if (credential_id := Credential.id_for(key.key_hash)) in taken:
            raise on_line(number, Conflict("Another key has the same secret."))
        taken.add(credential_id)
        store_key(tx, "key.imported", key)
        if line.last_used_at:
            tx.keep(KeyUse(id=KeyUse.id_for(key.id), last_used_at=line.last_used_at), replacing=None)


def _store_named(
    tx: Transaction, entries: Sequence[AnyEntry], model: type[Workspace | Space], field: str
) -> None:
    names = [getattr(entry.record, field) for entry in entries]
    taken = {getattr(record, field) for record in tx.find(model, field, list(filter(None, names)))}
    for (number, line, record, _), name in zip(entries, names, strict=True):
        if name and name in taken:
            raise on_line(number, Conflict(f"A {line.type} with this {field} exists under another id."))
        taken.add(name)
        tx.add(f"{line.type}.imported", record, visibility="operator")


def _store_memberships(
    tx: Transaction, entries: Sequence[Entry[MembershipLine, Membership]]
) -> list[AnyEntry]:
    """One that the principal already holds is skipped: every organization starts with an owner."""
    current = tx.find(Membership, "principal_id", {entry.record.principal_id for entry in entries}, CURRENT)
    roles = {(held.principal_id, held.workspace_id): held.role for held in current}
    stored = []
    for entry in entries:
        membership = entry.record
        seat = membership.principal_id, membership.workspace_id
        if seat not in roles:
            roles[seat] = membership.role
            tx.add("membership.imported", membership, {"role": membership.role}, visibility="operator")
            stored.append(entry)
        elif roles[seat] != membership.role:
            raise on_line(entry.number, Conflict(f'This principal is already a member, as "{roles[seat]}".'))
    return stored
