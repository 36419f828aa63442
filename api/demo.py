"""The story behind `serve --demo`: can a harbour footbridge reopen in time for the regatta?"""

import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence import consolidation, endings, observations
from claimgraph.graph.inputs import parse
from claimgraph.graph.service import ClaimGraph

SUBJECT = "harbour-footbridge"


class Story(NamedTuple):
    disputed_claim: str
    decision: str
    shaky_source: str


class _Narrator:
    def __init__(self, graph: ClaimGraph, caller: Caller) -> None:
        self._graph, self._caller = graph, caller

    def observe(self, source_type: str, ref: str, trust: str, content: str) -> str:
        kind = {"instrument": "tool_result", "minutes": "decision"}.get(source_type, "imported_source")
        fields = {"subject_id": SUBJECT, "visibility": "organization", "kind": kind, "trust": trust}
        new = {**fields, "content": content, "source": {"type": source_type, "ref": ref}}
        receipt = self._graph.write(
            self._caller, observations.observe, parse(observations.NewObservation, new)
        )
        return receipt.observation_id

    def claim(self, kind: str, statement: str, *supports: str, **more: Any) -> str:
        cited = [(source, "supports") for source in supports]
        cited += [
            (more.pop(relation), relation) for relation in ("contradicts", "qualifies") if relation in more
        ]
        sources = [
            {"claim_id" if source.startswith("claim") else "observation_id": source, "relation": relation}
            for source, relation in cited
        ]
        new = {
            "subject_id": SUBJECT,
            "claims": [{"kind": kind, "statement": statement, "sources": sources, **more}],
        }
        made = self._graph.write(
            self._caller, consolidation.consolidate, parse(consolidation.Consolidation, new)
        )
        return made.claims[0].claim_id

    def supersede(self, old: str, new: str, reason: str) -> None:
        decision = endings.Supersession(expected_version=1, superseded_by=new, reason=reason)
        self._graph.write(self._caller, endings.supersede, old, decision)


def tell_story(graph: ClaimGraph, caller: Caller) -> Story:
    narrator = _Narrator(graph, caller)
    observe, claim = narrator.observe, narrator.claim
    survey = "March survey"

    bearings_seen = observe("report", survey, "verified", "All eight bearings move freely and show no rust.")
    cables_seen = observe(
        "report", survey, "verified", "Cable tensions are within 3% of their design values."
    )
    deck_seen = observe("report", survey, "verified", "The deck can carry 500 people at once.")
    dive = observe("report", "Dive team log", "asserted", "Two bearings on the east pier have rusted solid.")
    tide = observe("instrument", "Tide gauge", "verified", "The east pier was under water on the survey day.")
    gauges = observe(
        "instrument", "Strain gauges", "asserted", "No cable left its normal range during April."
    )
    plaque = observe("archive", "1974 drawings", "asserted", "Design load: 350 persons.")
    may = observe("minutes", "Harbour board, April", "verified", "The bridge is to reopen on 1 May.")
    june = observe("minutes", "Harbour board, May", "verified", "Reopening moves to 14 June, for repainting.")

    bearings = claim(
        "semantic_fact", "The bearings are sound.", bearings_seen, contradicts=dive, qualifies=tide
    )
    cables = claim("semantic_fact", "The cables are correctly tensioned.", cables_seen, gauges)
    no_repairs = claim("semantic_fact", "The piers need no repairs this year.", bearings)
    decision = claim("decision", "The regatta route can cross the bridge.", no_repairs, qualifies=cables)
    claim("semantic_fact", "The bridge holds 500 people.", deck_seen, attribute="capacity", value=500)
    claim("semantic_fact", "The bridge holds 350 people.", plaque, attribute="capacity", value=350)
    first_date = claim("decision", "The bridge reopens on 1 May.", may)
    second_date = claim("decision", "The bridge reopens on 14 June.", june)
    narrator.supersede(first_date, second_date, "The board moved the date.")
    return Story(bearings, decision, survey)


def things_to_try(story: Story, folder: Path, url: str, api_key: str) -> list[str]:
    def command(*words: str) -> str:
        return "  " + shlex.join([sys.argv[0], *words, "--data", str(folder)])

    return [
        "",
        "The story: a survey says that a footbridge is sound, and a dive team disagrees.",
        "It is removed when this server stops. In another terminal, try:",
        command("disputes"),
        command("why", story.decision),
        f"  curl -H 'Authorization: Bearer {api_key}' {url}/v1/claims/{story.disputed_claim}/evidence",
        "",
    ]
