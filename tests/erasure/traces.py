"""Looks for what an erasure must not leave, and checks what it must not break."""

from collections import Counter
from hashlib import sha256

from claimgraph.graph.ledger import chain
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
    """The digests in the ledger are exactly those of what is stored."""
    with graph.store.read(org_id) as session:
        placed = Counter()
        for record, body, salt, began, *_ in session.all_versions():
            if record.ledgered:
                digest = chain.version_digest(salt, type(record).__name__, body)
                placed.update(chain.placements(salt, digest, began))
        for edge, salt, began, ended in session.all_edges():
            placed.update(chain.placements(salt, chain.link_digest(salt, edge), began))
            if ended:
                placed[ended, chain.unlink_digest(edge)] += 1
        assert placed == Counter(
            (event.sequence, event.digests[at : at + 32])
            for event, _ in session.events(EventSearch())
            for at in range(0, len(event.digests), 32)
        )


def files_holding(folder, word):
    return [file.name for file in folder.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]
