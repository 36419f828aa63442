"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

ClaimId = Annotated[str, Argument(metavar="ID", help="The claim's id.")]
RecordId = Annotated[str, Argument(metavar="ID", help="The id of any record.")]
Subject = Annotated[str | None, Option(help="Only about this subject.")]
At = Annotated[str | None, Option(help="Consider only claims that were true at this time.")]
KnownAt = Annotated[str | None, Option(help="Answer as the graph stood at this time.")]
InSpace = Annotated[str | None, Option(metavar="ID", help="Only in this Space.")]
Cursor = Annotated[str | None, Option(help="From the page before.")]
Reason = Annotated[str | None, Option(help="Why. It is kept, with who and when.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
