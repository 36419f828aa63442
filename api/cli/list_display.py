"""Lists of records, one to a line."""

from rich.text import Text

from claimgraph.api.cli.terminal import line, quoted, show, styled
from claimgraph.graph.evidence.claims import ClaimList
from claimgraph.graph.evidence.differences import Differences, State
from claimgraph.graph.evidence.history import History
from claimgraph.graph.evidence.lineage import Path, Reached
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.retractions import RetractionList
from claimgraph.graph.wording import counted


def show_claims(listed: ClaimList) -> None:
    show(
        *(
            line((f"{c.claim_id}  ", "dim"), styled(c.status), f"  {c.trust}  {c.claim}")
            for c in listed.claims
        )
    )
    show(
        f"There are more: add --cursor {listed.cursor}"
        if listed.cursor
        else f"{counted(len(listed.claims), 'claim')}."
    )


def show_history(found: History) -> None:
    for moment in found.history:
        sources = ", ".join(moment.details.get("source_ids", ()))
        cause = moment.details.get("cause_id")
        what = moment.event.partition(".")[2].replace("_", " ") + (f" ({sources})" if sources else "")
        who = f"because of {cause}" if cause else f"by {moment.actor_id}"
        why = f": {moment.reason}" if moment.reason else ""
        show(line((f"{moment.at}  ", "dim"), styled(moment.status), f"  {moment.trust}  {what} {who}{why}"))


def show_differences(found: Differences) -> None:
    def state(of: State | None) -> str:
        return f"{of.status}, {of.trust}" if of else "new"

    show(
        *(
            line(
                (f"{each.id}  ", "dim"),
                (f"{state(each.before)} -> {state(each.after)}", "bold"),
                f"  {each.text}",
            )
            for each in found.changes
        ),
        f"{counted(len(found.changes), 'record')} changed.",
    )


def show_reached(reached: Reached) -> None:
    show(*map(node_line, reached.nodes))
    show(f"{counted(len(reached.nodes), 'record')}, nearest first. View: {reached.view}.")
    if reached.cursor:
        show(f"There are more: add --cursor {reached.cursor}")
    elif reached.truncated:
        show("There are more beyond this --depth.")


def show_path(path: Path) -> None:
    if not path.nodes:
        apart = "Neither comes from the other, and they share no source."
        show("No path was found among their nearest records." if path.truncated else apart)
        return
    show(node_line(path.nodes[0]))
    for edge, node in zip(path.edges, path.nodes[1:], strict=True):
        show(line("  ↓ " if edge.target == node.id else "  ↑ ", styled(edge.type)), node_line(node))


def show_retractions(listed: RetractionList) -> None:
    for each in listed.retractions:
        what = ", ".join(map(quoted, each.source_refs)) or "observations by id"
        state = f"undone by {each.undone_by} at {each.undone_at}" if each.undone_at else "in force"
        show(f"{each.retraction_id}  {state}  {what}, by {each.actor_id} at {each.created_at}: {each.reason}")
    show(f"{counted(len(listed.retractions), 'retraction')}.")


def node_line(node: NodeView) -> Text:
    source = f"  {quoted(node.source.ref or node.source.type)}" if node.source else ""
    return line((f"{node.id}  ", "dim"), styled(node.status or node.type), f"{source}  {node.text}")
