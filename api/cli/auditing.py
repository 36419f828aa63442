"""`claimgraph verify`, `claimgraph checkpoint` and `claimgraph bundle`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from claimgraph.api.cli import files
from claimgraph.api.cli.file_kinds import expecting
from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import KnownAt, RecordId
from claimgraph.api.cli.terminal import complain, line, progress_bar, show
from claimgraph.graph.errors import Invalid, NotFound
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.audit.bundle_format import BundleVerification
    from claimgraph.graph.audit.checkpoints import Checkpoint
    from claimgraph.graph.audit.verification import Verification

Report = Annotated[Path | None, Option(help="Where to write the bundle's report, a web page.")]


def verify(
    cli: Invocation,
    file: Annotated[Path | None, Argument(help="A bundle to check, in place of the store.")] = None,
    checkpoint: Annotated[
        list[Path] | None, Option(help="A checkpoint or bundle that you kept. May be repeated.")
    ] = None,
    public_key: Annotated[Path | None, Option(help="The operator's public key, as you kept it.")] = None,
    report: Report = None,
) -> None:
    """Check that nobody altered the store, or a bundle. A server may be running."""
    from claimgraph.graph.audit.signing import parse_public_key

    key = parse_public_key(files.read_as_utf8(public_key), str(public_key)) if public_key else None
    with expecting(file, "bundle"):
        if bool(file or checkpoint) != bool(key):
            raise Invalid("A bundle or --checkpoint needs --public-key FILE, and that key needs one of them.")
    if file and checkpoint:
        raise Invalid("A checkpoint is held against a store. Leave out the bundle, or --checkpoint.")
    if report and not file:
        raise Invalid("--report is for a bundle. Name one.")
    results = (
        [_verify_bundle(cli, file, key, report)] if file and key else _verify_store(cli, checkpoint, key)
    )
    if fault := next((fault for result in results for fault in result.faults), None):
        complain(f"Verification failed: {fault.subject} {fault.problem}.")
        raise Exit(1)


def checkpoint(
    cli: Invocation,
    out: Annotated[Path | None, Option(help="The file to write. By default it is printed.")] = None,
    public_key: Annotated[Path | None, Option(help="Also write the public key to this file.")] = None,
) -> None:
    """Sign the ledger as it stands, for an auditor to keep."""
    from claimgraph.graph.audit import checkpoints, signing

    if out and out == public_key:
        raise Invalid("The checkpoint and the public key need a file each.")
    operator = cli.operator()
    signed = cli.graph.perform(operator, checkpoints.sign)
    written = {out: signed.as_file(), public_key: signing.public_pem(cli.graph.outside)}
    files.write_new({path: data for path, data in written.items() if path})
    if out:
        cli.answer(signed, lambda _: show(f"Wrote the {_checkpoint_words(signed)} to {out}."))
    else:
        print(signed.as_file().decode(), end="")


def bundle(
    cli: Invocation,
    record_id: RecordId,
    known_at: KnownAt = None,
    limit: Annotated[int, Option(help="The most records.")] = 10_000,
    out: Annotated[Path | None, Option(help="The file to write. By default, ID.bundle.json.")] = None,
    report: Report = None,
) -> None:
    """Write a record's lineage with proofs that need no server, and a report to read."""
    from claimgraph.graph.audit import bundles
    from claimgraph.graph.audit.report import report as page

    query, operator = given(bundles.BundleQuery, known_at=known_at, limit=limit), cli.operator(record_id)
    made = cli.graph.perform(operator, bundles.bundle, record_id, query)
    out = out or Path(f"{record_id}.bundle.json")
    report = report or out.parent / f"{out.name.removesuffix('.json')}.html"
    if report == out:
        raise Invalid("The bundle and its report need a file each.")
    files.write_new({out: made.as_file(), report: page(made).encode()})
    amounts = f"{counted(len(made.records), 'record')} and {counted(len(made.edges), 'link')}"
    lines = [
        f"Wrote {amounts}, as known at {made.known_at}, to {out}. Its report is {report}.",
        "Both show the organization view, which includes private records.",
        *(["The lineage was cut: raise --limit to have it all."] if made.truncated else []),
    ]
    answer = {"file": str(out), "report": str(report), "records": len(made.records), "edges": len(made.edges)}
    cli.answer(answer | made.model_dump(include={"known_at", "view", "truncated"}), lambda _: show(*lines))


def _verify_store(cli: Invocation, paths: list[Path] | None, key: bytes | None) -> list["Verification"]:
    from claimgraph.graph.audit import verification
    from claimgraph.graph.audit.bundle_format import checkpoint_in

    kept = []
    for path in paths or ():
        with expecting(path, "checkpoint", "bundle"):
            kept.append(checkpoint_in(files.read_as_utf8(path), str(path)))
    cli.require_store()
    store, named = cli.graph.store, {each.org_id for each in kept}
    held = store.organizations()
    if only := cli.settings.org:
        if others := named - {only}:
            raise Invalid(f"A checkpoint is of {min(others)}, and not of {only}.")
        if only not in named and only not in held:
            raise NotFound(f"This store has no organization {only}.")
    # An organization that a checkpoint names is checked even if it has vanished.
    if not (org_ids := [only] if only else sorted(named.union(held))):
        raise NotFound("This store is empty.")
    results = verification.verify_each(
        store, org_ids, kept, key, lambda org: progress_bar(f"Verifying {org}")
    )
    answer = {"intact": all(result.intact for result in results), "organizations": results}
    cli.answer(answer, lambda _: _show_stores(results))
    return results


def _verify_bundle(cli: Invocation, file: Path, key: bytes, report: Path | None) -> "BundleVerification":
    from claimgraph.graph.audit.bundle_format import Bundle, parse, verify_bundle
    from claimgraph.graph.audit.report import report as page

    with expecting(file, "bundle"):
        read = parse(Bundle, files.read_as_utf8(file), str(file))
    result = verify_bundle(read, key)
    if report and result.intact:
        files.write_new({report: page(read, checked=True).encode()})
    cli.answer(result, _show_bundle)
    return result


def _show_stores(results: list["Verification"]) -> None:
    for found in results:
        amounts = [
            counted(getattr(found, f"{noun}s"), noun) for noun in ("event", "version", "edge", "standing")
        ]
        _show_verdict(found.org_id, found, f"Checked {', '.join(amounts)}.")
        if found.erased:
            show(f"  Versions and edges erased: {found.erased:,}, the last at event {found.last_erasure:,}.")
        if found.checkpoints and (found.last_erasure or 0) > found.checkpoints[-1].size:
            show("  That erasure came after the last checkpoint, which does not vouch for what it left.")
        show(*(f"  Held against the {_checkpoint_words(each)}." for each in found.checkpoints))
        if not found.checkpoints:
            show("  Held against no checkpoint, so the history rests on the operator's word.")
        elif (later := found.events - found.checkpoints[-1].size) > 0:
            show(f"  What came after ({counted(later, 'event')}) rests on the operator's word.")


def _show_bundle(found: "BundleVerification") -> None:
    amounts = f"{counted(found.records, 'record')} and {counted(found.edges, 'link')}"
    _show_verdict(found.record_id, found, f"Checked {amounts}, as known at {found.known_at}.")
    if not found.intact:
        return
    show(f"  Held against its own {_checkpoint_words(found.checkpoint)}. It shows the {found.view} view.")
    if found.erased or found.withheld:
        show(f"  Erased: {found.erased:,}. Withheld from the requester: {found.withheld:,}.")
    if found.truncated:
        show("  The lineage was cut at a limit.")
    show("It proves:", *(f"  {each}" for each in found.proves))
    show("It does not prove:", *(f"  {each}" for each in found.does_not_prove))


def _show_verdict(name: str, found: "Verification | BundleVerification", checked: str) -> None:
    verdict = ("intact", "bold green") if found.intact else (counted(found.fault_count, "fault"), "bold red")
    show(line(f"{name}: ", verdict, f". {checked}"))
    for fault in found.faults:
        place = "" if fault.sequence is None else f"At event {fault.sequence:,}: "
        show(f"  {place}{fault.subject} {fault.problem}.")
    if more := found.fault_count - len(found.faults):
        show(f"  And {more:,} more.")


def _checkpoint_words(signed: "Checkpoint") -> str:
    return f"checkpoint of {signed.signed_at} ({counted(signed.size, 'event')}, root {signed.root[:16]}…)"
