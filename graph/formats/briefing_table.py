"""A briefing on a source, as a spreadsheet."""

from typing import TextIO

from claimgraph.graph.evidence.briefing import Briefing
from claimgraph.graph.formats.spreadsheet import write_csv

_HEADER = (
    *("fate", "claim_id", "claim", "cites_source_as"),
    *("status_before", "status_after", "trust_before", "trust_after"),
    *("origins_before", "origins_after", "remaining_origins", "view"),
)


def write_briefing(stream: TextIO, briefing: Briefing) -> None:
    rows = (
        (
            *(each.fate, each.id, each.claim, ", ".join(each.relations)),
            *(each.before.status, each.after.status, each.before.trust, each.after.trust),
            each.origins_before,
            each.origins_after,
            " | ".join(origin.ref or origin.type for origin in each.remaining_origins),
            briefing.view,
        )
        for each in briefing.claims
    )
    write_csv(stream, _HEADER, rows)
