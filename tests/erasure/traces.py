"""Looks for what an erasure must not leave, and checks what it must not break."""

from hashlib import sha256

from claimgraph.graph.audit.verification import verify
from claimgraph.graph.store.protocol import EventSearch

SECRET = "Quillfeather owes Marrowby 4,217 crowns."


def held(graph, org_id):
    """Every version, edge and event of an organization, as one text."""
    with graph.store.read(org_id) as session:
        rows = [version.body for version in session.all_versions()]
        rows += [link.edge.properties or "" for link in session.all_edges()]
        return "\n".join(rows + [event.payload or "" for event, _ in session.events(EventSearch())])


def require_gone(graph, org_id, text=SECRET, word="Quillfeather"):
    stored = held(graph, org_id)
    assert [line for line in stored.splitlines() if word.lower() in line.lower()] == []
    assert sha256(text.encode()).hexdigest()[:32] not in stored
    require_accounted_for(graph, org_id)


def require_accounted_for(graph, org_id):
    assert verify(graph.store, org_id).faults == []


def files_holding(folder, word):
    return [file.name for file in folder.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]
