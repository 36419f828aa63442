"""Commands for organizations and keys."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given, without_limit
from claimgraph.api.cli.terminal import line, show, styled

if TYPE_CHECKING:
    from claimgraph.graph.access.keys import IssuedKey, KeyList


def create_organization(cli: Invocation, name: Annotated[str, Argument(help="What to call it.")]) -> None:
    """Create an organization, and print its owner key."""
    from claimgraph.graph.access.organizations import NewOrganization

    new = given(NewOrganization, name=name)
    cli.answer(cli.graph.create_organization(new), show_issued)


def create_key(
    cli: Invocation,
    scopes: Annotated[str, Option(help="Separated by commas; '*' is every scope.")],
    principal: Annotated[str | None, Option(help="Whose key it is. By default, a new principal's.")] = None,
    kind: Annotated[str | None, Option(help="agent (the default), human or service.")] = None,
    max_trust: Annotated[str, Option(help="The most trust that the key can write.")] = "asserted",
    label: Annotated[str, Option(help="A name to know the key by.")] = "command line",
    expires_at: Annotated[str | None, Option(help="When the key stops working.")] = None,
) -> None:
    """Issue an API key."""
    from claimgraph.graph.access import keys

    fields = {"principal_id": principal, "principal_kind": kind, "max_trust": max_trust, "label": label}
    new = given(keys.NewKey, scopes=scopes.replace(",", " ").split(), expires_at=expires_at, **fields)
    cli.answer(cli.graph.write(cli.operator(create=True), keys.issue, new), show_issued)


def list_keys(cli: Invocation) -> None:
    """List the organization's keys."""
    from claimgraph.graph.access import keys
    from claimgraph.graph.access.paging import LongPage

    cli.answer(cli.read(keys.list_keys, without_limit(LongPage())), _show_keys)


def revoke_key(
    cli: Invocation, key_id: Annotated[str, Argument(help="The key's id, not its secret.")]
) -> None:
    """Revoke an API key. A running server refuses it from its next request."""
    from claimgraph.graph.access import keys

    revoked = cli.write(keys.revoke, key_id, about=key_id)
    cli.answer(revoked, lambda key: show(f"{key.key_id} is revoked, as of {key.revoked_at}."))


def show_issued(key: "IssuedKey") -> None:
    show(
        f"org_id        {key.org_id}",
        f"principal_id  {key.principal_id}",
        f"key_id        {key.key_id}",
        line("api_key       ", (key.api_key or "", "bold")),
        key.warning,
    )


def _show_keys(listed: "KeyList") -> None:
    for key in listed.keys:
        holds = f"{key.principal_id}, up to {key.max_trust}: {' '.join(key.scopes)}"
        show(line(key.key_id, "  ", styled(key.status), f"  {key.label}  ", (holds, "dim")))
