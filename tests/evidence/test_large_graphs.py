"""Shapes in which paths explode. Work is counted at the store, and never timed."""

from contextlib import contextmanager

import pytest

from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import briefing, disputes, explanation, lineage, linking, retractions
from claimgraph.graph.evidence.citations import citing
from claimgraph.graph.evidence.consolidation import Draft, materialize
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import Subgraph
from tests.client import cited

MOST_CALLS = 20
MOST_ROWS_PER_NODE_OR_EDGE = 5

# For each claim, the places of its supports. The source is at 0.
SHAPES = {
    "30 stacked diamonds": [places for n in range(0, 90, 3) for places in ([n], [n], [n + 1, n + 2])],
    "a chain 5,000 deep": [[n] for n in range(5000)],
    "a source cited by 10,000 claims": [[0]] * 10_000,
}


class Meter:
    """A store, or a session of one, that notes how many rows each call gives."""

    def __init__(self, real, rows):
        self._real, self._rows = real, rows

    def __getattr__(self, name):
        member = getattr(self._real, name)

        def call(*arguments, **options):
            result = member(*arguments, **options)
            if hasattr(result, "__enter__"):
                return self._session(result)
            self._rows.append(
                len(result.nodes) + len(result.edges) if isinstance(result, Subgraph) else len(result or ())
            )
            return result

        return call if callable(member) else member

    @contextmanager
    def _session(self, opening):
        with opening as session:
            yield Meter(session, self._rows)


def build(tx, caller, source, shape):
    ids = [source, *(Claim.new_id() for _ in shape)]
    usual = {"actor_id": caller.principal_id, "subject_id": "kiln", "visibility": "organization"}
    usual |= {"kind": "semantic_fact", "statement": "So it is.", "confidence": 0.8, "created_at": tx.now}
    usual |= {"status": "active", "trust": "asserted", "ceiling": "verified", "valid_from": tx.now}
    drafts = [
        Draft(Claim(id=each, fingerprint=each, **usual), [citing(ids[n], "supports", each) for n in places])
        for each, places in zip(ids[1:], shape, strict=True)
    ]
    materialize(tx, drafts)
    return ids, sorted((edge.source, edge.target) for draft in drafts for edge in draft.edges)


@pytest.mark.parametrize("name", SHAPES)
def test_every_answer_is_whole_and_its_work_is_linear(graph, operator, owner, name):
    records, links = graph.write(operator, build, owner.observe(), SHAPES[name])
    source, first, last, count = records[0], records[1], records[-1], len(records) - 1
    deep, rows = "10,000" not in name, []
    metered = ClaimGraph(Meter(graph.store, rows))

    def within_bounds(run, *arguments):
        rows.clear()
        result = run(operator, *arguments)
        assert 0 < len(rows) <= MOST_CALLS
        assert sum(rows) <= MOST_ROWS_PER_NODE_OR_EDGE * (len(records) + len(links))
        return result

    nodes, edges, query = [], [], lineage.WalkQuery(limit=count // 3)
    while not nodes or query.cursor:
        page = within_bounds(metered.read, lineage.impact, source, query)
        assert page.truncated == bool(page.cursor)
        nodes, edges = nodes + page.nodes, edges + page.edges
        query = query.model_copy(update={"cursor": page.cursor})
    assert sorted(node.id for node in nodes) == sorted(records)
    assert sorted((edge.source, edge.target) for edge in edges) == links

    behind = within_bounds(metered.read, lineage.lineage, last, lineage.WalkQuery(limit=10_000, depth=10_000))
    assert (len(behind.nodes), behind.truncated) == (len(records) if deep else 2, False)
    hops = {90: 60, 5000: 5000, 10_000: 1}[count]
    assert len(within_bounds(metered.read, lineage.path, source, lineage.PathQuery(to=last)).edges) == hops
    explained = within_bounds(metered.read, explanation.explain, last, explanation.ExplainQuery())
    assert (explained.independent_origins, len(explained.trust.path)) == (1, hops + 1)
    assert len(explained.cannot_stand_without.records) == {90: 30, 5000: 5000, 10_000: 1}[count]
    assert (
        within_bounds(metered.read, briefing.brief, briefing.BriefingQuery(source_ref="firing-log")).counts[
            "falls"
        ]
        == count
    )

    if deep:
        with pytest.raises(Invalid, match="cycle") as loop:
            metered.write(operator, linking.cite, first, linking.Attachment(sources=cited(supports=[last])))
        assert len(loop.value.message) < 1000
        against = linking.Attachment(sources=cited(contradicts=[owner.observe(ref="diary")]))
        within_bounds(metered.write, linking.cite, first, against)
        heaviest = within_bounds(
            metered.read, disputes.list_disputes, disputes.DisputeQuery(limit=1)
        ).disputes[0]
        assert (heaviest.claim_id, heaviest.dependants) == (first, {90: 88, 5000: 4999}[count])

    made = within_bounds(
        metered.write,
        retractions.retract,
        retractions.NewRetraction(source_ref="firing-log", reason="Wrong."),
    )
    assert [change.after.status for change in made.changes] == ["unsupported"] * count
    assert owner.standing(last) == ("unsupported", "unverified")
