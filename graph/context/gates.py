"""What a Space's policies keep out of a context. A belief must pass its own Space's, and the asking one's."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import outranks
from claimgraph.graph.context.matching import Match
from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.evidence.citations import SUPPORTS, citations_in
from claimgraph.graph.evidence.origins import OriginSets
from claimgraph.graph.managed.records import SENSITIVITY_RANK, EvidencePolicy, Sensitivity, Space, SpacePolicy
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader


class Gate(NamedTuple):
    evidence: EvidencePolicy | None
    most_sensitive: Sensitivity

    @classmethod
    def of(cls, space: Space | None) -> "Gate":
        if space is None:
            return _OUTSIDE_ANY_SPACE
        return cls(space.area.evidence_policy if space.area else None, space.policy.most_sensitive_context)

    @classmethod
    def of_run(cls, graph: Reader, caller: Caller, run_id: str | None) -> "tuple[Gate, ...]":
        """A task may be stricter than its Space."""
        run = graph.get(Run, run_id) if run_id and run_id.startswith(Run.prefix) else None
        return (
            (cls(None, run.policy.most_sensitive_context),)
            if run and run.task_id and caller.sees(run)
            else ()
        )

    def allows(self, sensitivity: Sensitivity) -> bool:
        return SENSITIVITY_RANK[sensitivity] <= SENSITIVITY_RANK[self.most_sensitive]

    def admits(self, facts: Facts) -> bool:
        if (policy := self.evidence) and (
            outranks(policy.least_trust, facts.trust) or (facts.disputed and not policy.allow_disputed)
        ):
            return False
        return self.allows(facts.sensitivity)


_OUTSIDE_ANY_SPACE = Gate(None, SpacePolicy.model_fields["most_sensitive_context"].default)


class Gates:
    def __init__(self, graph: Reader, asking: Space | None, also: tuple[Gate, ...] = ()) -> None:
        self._graph = graph
        self._asking = (Gate.of(asking), *also) if asking else also
        self._by_space: dict[str | None, tuple[Gate, ...]] = {asking.id: self._asking} if asking else {}

    def admit(self, facts: Facts) -> bool:
        """Everything but the number of origins, which takes a walk."""
        for gate in self._before(facts):
            if (gate.evidence or facts.sensitivity != "normal") and not gate.admits(facts):
                return False
        return True

    def withhold(self, text: Node) -> bool:
        """Whether an observation's words are too sensitive to lead to the beliefs that cite it."""
        return text.sensitivity is not None and not all(
            gate.allows(text.sensitivity)
            for citer in text.citers
            for gate in self._before(cast("Facts", citer.facts))
        )

    def short_of_origins(self, caller: Caller, matches: Sequence[Match]) -> set[str]:
        if not any(gate.evidence for gates in self._by_space.values() for gate in gates):
            return set()
        needed = {
            node.id: gate.evidence.least_origins
            for _, node, _ in matches
            for gate in sorted(self._before(cast("Facts", node.facts)), key=_least_origins)
            if gate.evidence and gate.evidence.least_origins > 1
        }
        origins = OriginSets(
            citations_in(self._graph.walk(Walk(needed, (SUPPORTS,), "upstream", where=caller.sight)))
        )
        return {belief_id for belief_id, least in needed.items() if origins.count(belief_id) < least}

    def _before(self, facts: Facts) -> tuple[Gate, ...]:
        if (gates := self._by_space.get(space_id := facts.project_id)) is None:
            own = Gate.of(self._graph.get(Space, space_id) if space_id else None)
            gates = self._by_space[space_id] = (own, *self._asking)
        return gates


def _least_origins(gate: Gate) -> int:
    return gate.evidence.least_origins if gate.evidence else 1
