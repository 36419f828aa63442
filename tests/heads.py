"""Where an organization's ledger has got to."""


def head_of(graph, org_id):
    with graph.store.read(org_id) as session:
        return session.head
