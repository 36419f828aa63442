"""The story behind `serve --demo`: can a harbour footbridge reopen in time for the regatta?"""

import shlex
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from claimgraph.api.explorer.sessions import issue_ticket
from claimgraph.graph import clock
from claimgraph.graph.access import keys, organizations
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import compiler
from claimgraph.graph.evidence import consolidation, endings, linking, observations, retractions
from claimgraph.graph.extraction import extracting, selecting
from claimgraph.graph.inputs import parse
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.spaces import context, spaces
from claimgraph.graph.spaces.memory import writing as memories
from claimgraph.graph.spaces.sources import bindings, syncing
from claimgraph.graph.store.protocol import Store
from claimgraph.graph.work import attempts, effects, plans, steps, tasks
from claimgraph.graph.work.approvals import requests
from claimgraph.graph.work.artifacts import writing as artifacts
from claimgraph.graph.work.artifacts.content import Content

SUBJECT = "harbour-footbridge"
UNATTENDED = attempts.NewRun(heartbeat_seconds=86_400)
"""No agent sends heartbeats, and the runs must not be interrupted while someone is reading."""
NOTICE = b"The regatta route crosses the footbridge. The ferry runs every 20 minutes as well.\n"


class Story(NamedTuple):
    owner_key: keys.IssuedKey | None
    disputed_claim: str
    decision: str


class _Narrator:
    """Writes to an empty store, on a clock that starts some weeks ago."""

    def __init__(self, store: Store, days_ago: int) -> None:
        self.days_ago = days_ago
        self._graph = graph = ClaimGraph(store, lambda: clock.shifted(clock.now(), -timedelta(self.days_ago)))
        self._caller = caller = graph.operator(create=True)
        self.owner_key = graph.write(caller, organizations.first_owner_key)
        space = {"name": "Harbour footbridge", "type": "area", "visibility": "organization"}
        self.space_id = graph.write(caller, spaces.create, parse(spaces.NewSpace, space)).id
        self.place = {"subject_id": SUBJECT, "project_id": self.space_id}

    def observe(self, source_type: str, ref: str, trust: str, content: str) -> str:
        kind = {"instrument": "tool_result", "minutes": "decision"}.get(source_type, "imported_source")
        fields = {**self.place, "visibility": "organization", "kind": kind, "trust": trust}
        new = {**fields, "content": content, "source": {"type": source_type, "ref": ref}}
        receipt = self._graph.write(
            self._caller, observations.observe, parse(observations.NewObservation, new)
        )
        return receipt.observation_id

    def claim(self, kind: str, statement: str, *supports: str, **more: Any) -> str:
        cited = [(source, "supports") for source in supports]
        cited += [(more.pop("qualifies"), "qualifies")] if "qualifies" in more else []
        sources = [
            {"claim_id" if source.startswith("claim") else "observation_id": source, "relation": relation}
            for source, relation in cited
        ]
        new = {
            **self.place,
            "claims": [{"kind": kind, "statement": statement, "sources": sources, **more}],
        }
        made = self._graph.write(
            self._caller, consolidation.consolidate, parse(consolidation.Consolidation, new)
        )
        return made.claims[0].claim_id

    def cite(self, claim_id: str, relation: str, observation_id: str) -> None:
        cited = {"sources": [{"observation_id": observation_id, "relation": relation}]}
        self._graph.write(self._caller, linking.cite, claim_id, parse(linking.Attachment, cited))

    def propose_by_rule(self) -> None:
        self._graph.perform(self._caller, extracting.extract, selecting.NewExtraction(rules_only=True))

    def supersede(self, old: str, new: str, reason: str) -> None:
        decision = endings.Supersession(expected_version=1, superseded_by=new, reason=reason)
        self._graph.write(self._caller, endings.supersede, old, decision)

    def retract(self, ref: str, reason: str) -> None:
        retraction = retractions.NewRetraction(source_ref=[ref], reason=reason)
        self._graph.write(self._caller, retractions.retract, retraction)

    def rely_on_a_file_that_changes(self, folder: Path) -> None:
        graph, file = self._graph, folder / "notices" / "opening-hours.md"
        file.parent.mkdir()
        graph.outside = replace(graph.outside, roots=(str(folder),))
        bound = {
            "space_id": self.space_id,
            "subject_id": SUBJECT,
            "name": "Harbour office notices",
            "folder": {"path": "notices"},
        }
        file.write_text("The bridge gates are open from 06:00 to 22:00.\n")
        binding = graph.perform(self._caller, bindings.bind, parse(bindings.NewBinding, bound)).id
        graph.perform(self._caller, syncing.sync, binding)
        said = graph.read(self._caller, observations.list_observations, observations.ObservationQuery())
        self.claim("semantic_fact", "The bridge is open until 22:00.", said.observations[-1].observation_id)
        file.write_text("The bridge gates are open from 06:00 to 20:00.\n")
        graph.perform(self._caller, syncing.sync, binding)

    def put_an_agent_to_work(self, tide: str, decision: str) -> None:
        """It is given claims, drafts a notice, echoes one, proposes a memory, and asks leave to publish."""
        graph = self._graph
        key = graph.write(
            self._caller,
            keys.issue,
            keys.NewKey(label="demo", principal_id="notice-writer", scopes=["tasks:write"]),
        )
        agent = graph.keyring.look_up(str(key.api_key))
        goal = "Tell visitors how to cross the harbour for the regatta: by the bridge, or by the ferry."
        wanted = {"space_id": self.space_id, "title": "Write the regatta notice", "goal": goal}
        task = graph.write(agent, tasks.create, parse(tasks.NewTask, wanted))
        stages = [{"key": "draft", "title": "Draft the notice"}, {"key": "publish", "title": "Publish it"}]
        graph.write(agent, plans.revise, task.id, parse(plans.NewPlan, {"steps": stages}))
        run = graph.write(agent, attempts.start_task, task.id, UNATTENDED).id
        drafting = graph.read(agent, lambda reader, _: steps.steps_of(reader, run))["draft"].id
        graph.write(agent, steps.move, drafting, steps.StepMove(to="started"))

        asked = {**self.place, "task": "regatta route, ferry", "max_tokens": 2000, "run_id": run, "top_k": 2}
        choice = graph.read(agent, context.choose, graph.index, parse(compiler.ContextRequest, asked))
        graph.write(agent, compiler.record, choice)

        draft = artifacts.NewArtifact(name="regatta-notice.txt", kind="document", run_id=run)
        notice = graph.write(agent, artifacts.claim, draft).id
        graph.write(agent, artifacts.upload, notice, Content.of(NOTICE), artifacts.Upload())
        graph.write(agent, steps.move, drafting, steps.StepMove(to="completed"))
        self._echo(agent, run, decision)
        lesson = {
            "space_id": self.space_id,
            "subject_id": SUBJECT,
            "kind": "procedural",
            "statement": "Survey the east pier at low tide.",
            "sources": [{"observation_id": tide, "relation": "supports"}],
        }
        graph.write(agent, memories.propose, parse(memories.NewMemory, lesson))
        leave = requests.NewApproval(
            run_id=run,
            capability="website.publish",
            target="harbour/notices",
            risk="R3",
            consequence="The regatta notice goes on the harbour's public website.",
            previews=[notice],
        )
        graph.write(agent, requests.request, leave)
        self._lose_track_of_an_order(agent)

    def _echo(self, agent: Caller, run: str, claim_id: str) -> None:
        said = {
            **self.place,
            "visibility": "organization",
            "kind": "user_statement",
            "content": "The regatta route crosses the footbridge.",
            "source": {"type": "agent", "ref": "Notice writer"},
            "run_id": run,
        }
        echo = self._graph.write(agent, observations.observe, parse(observations.NewObservation, said))
        self.cite(claim_id, "supports", echo.observation_id)

    def _lose_track_of_an_order(self, agent: Caller) -> None:
        graph = self._graph
        wanted = {
            "space_id": self.space_id,
            "title": "Order signs",
            "goal": "The regatta route is signposted.",
        }
        task = graph.write(agent, tasks.create, parse(tasks.NewTask, wanted))
        run = graph.write(agent, attempts.start_task, task.id, UNATTENDED).id
        order = effects.NewEffect(
            intent="Order twelve direction signs",
            capability="shop.order",
            target="printer/signs",
            risk="R2",
            idempotency_key="regatta-signs",
        )
        effect = graph.write(agent, effects.begin, run, order).effect.id
        graph.write(
            agent, effects.finish, effect, effects.EffectReport(outcome="unknown", error="Timed out.")
        )


def tell_story(store: Store) -> Story:
    narrator = _Narrator(store, days_ago=60)
    observe, claim = narrator.observe, narrator.claim
    survey = "March survey"

    bearings_seen = observe("report", survey, "verified", "All eight bearings move freely and show no rust.")
    cables_seen = observe(
        "report", survey, "verified", "Cable tensions are within 3% of their design values."
    )
    deck_seen = observe("report", survey, "verified", "The deck can carry 500 people at once.")
    gauges = [
        observe("instrument", "Strain gauges", "asserted", f"Cable {number} stayed within its normal range.")
        for number in range(1, 13)
    ]
    may = observe("minutes", "Harbour board, first meeting", "verified", "The bridge is to reopen on 1 May.")
    bearings = claim("semantic_fact", "The bearings are sound.", bearings_seen)
    cables = claim("semantic_fact", "The cables are correctly tensioned.", cables_seen, *gauges)
    no_repairs = claim("semantic_fact", "The piers need no repairs this year.", bearings)
    decision = claim("decision", "The regatta route can cross the bridge.", no_repairs, qualifies=cables)
    claim("semantic_fact", "The bridge holds 500 people.", deck_seen, attribute="capacity", value=500)
    first_date = claim("decision", "The bridge reopens on 1 May.", may)

    narrator.days_ago = 40
    plaque = observe("archive", "1974 drawings", "asserted", "Design load: 350 persons.")
    claim("semantic_fact", "The bridge holds 350 people.", plaque, attribute="capacity", value=350)
    june = observe("minutes", "Harbour board, second meeting", "verified", "Reopening moves to 14 June.")
    second_date = claim("decision", "The bridge reopens on 14 June.", june)
    narrator.supersede(first_date, second_date, "The board moved the date.")

    narrator.days_ago = 12
    dive = observe("report", "Dive team log", "asserted", "Two bearings on the east pier have rusted solid.")
    narrator.cite(bearings, "contradicts", dive)
    narrator.days_ago = 9
    tide = observe("instrument", "Tide gauge", "verified", "The east pier was under water on the survey day.")
    narrator.cite(bearings, "qualifies", tide)

    narrator.days_ago = 0
    timetable = observe("leaflet", "Ferry timetable", "asserted", "Sailings are every 20 minutes, all day.")
    claim("semantic_fact", "The ferry runs every 20 minutes.", timetable)
    narrator.put_an_agent_to_work(tide, decision)
    observe("minutes", "Harbour board, third meeting", "verified", "Cyclists must dismount on regatta day.")
    narrator.propose_by_rule()
    narrator.retract("Ferry timetable", "It was last year's timetable.")
    with TemporaryDirectory(prefix="claimgraph-demo-") as folder:
        narrator.rely_on_a_file_that_changes(Path(folder))
    return Story(narrator.owner_key, bearings, decision)


def things_to_try(story: Story, folder: Path, url: str, api_key: str) -> list[str]:
    def command(*words: str) -> str:
        return "  " + shlex.join([sys.argv[0], *words, "--data", str(folder)])

    return [
        "",
        "The story: a survey says that a footbridge is sound, and a dive team disagrees.",
        "It is removed when this server stops. This link signs you in to the explorer, once:",
        f"  {url}/explore/sign-in?ticket={issue_ticket(folder, api_key)}",
        "Or, in another terminal, try:",
        command("disputes"),
        command("why", story.decision),
        f"  curl -H 'Authorization: Bearer {api_key}' {url}/v1/claims/{story.disputed_claim}/evidence",
        "",
    ]
