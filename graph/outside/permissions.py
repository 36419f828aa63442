"""What the operator lets callers reach outside the store. By default: no file, no secret, no private host."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from claimgraph.graph.errors import Invalid


@dataclass(frozen=True)
class Outside:
    roots: tuple[str, ...] = ()
    """Folders under which a caller may name a file. `{org}` stands for the caller's organization."""
    secrets: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    """By organization, then by name."""
    private_hosts: tuple[str, ...] = ()
    """Names, addresses or networks that may be called although they are not public."""
    signing_key: Path | None = None
    checkpoints_to: str | None = field(default=None, repr=False)
    """Where the key that signs checkpoints is, and the folder or https URL that they are sent to."""
    extraction: bool = False
    extraction_seconds: float = 60
    """Whether evidence may be sent to a model, and how long one call to it may take."""

    def path(self, org_id: str, named: str | Path, field_name: str = "path") -> Path:
        """Where a path really leads, once links are followed. Ask again at each use, since links change."""
        roots = [Path(root.replace("{org}", org_id)).expanduser().resolve() for root in self.roots]
        if not roots:
            raise Invalid.field(
                field_name, "cannot be used, since the operator has listed no CLAIMGRAPH_ROOTS"
            )
        try:
            real = (roots[0] / named).resolve()
        except (OSError, RuntimeError, ValueError):
            raise Invalid.field(field_name, "is not a usable path") from None
        if not any(real.is_relative_to(root) for root in roots):
            raise Invalid.field(field_name, "leads outside the folders that the operator has listed")
        return real

    def secret(self, org_id: str, name: str, field_name: str = "secret") -> str:
        if (value := self.secrets.get(org_id, {}).get(name)) is None:
            raise Invalid.field(field_name, "does not name a secret that the operator gave this organization")
        return value
