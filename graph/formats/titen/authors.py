"""Which of our principals stands for each one that an export names."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid, UnresolvedReference
from claimgraph.graph.formats.titen.lines import ActorMap, Header
from claimgraph.graph.formats.titen.reading import on_line

WRITING_AS_OTHERS = "keys:manage"


class Authors:
    def __init__(self, caller: Caller, *, keep_ids: bool) -> None:
        """With `keep_ids`, an author that no line maps keeps its id."""
        self._caller, self._keep_ids = caller, keep_ids
        self.importer_id = caller.principal_id
        self._mapped: dict[tuple[str | None, str], str] = {}
        self._unused: dict[tuple[str | None, str], int] = {}

    def map(self, number: int, line: ActorMap) -> None:
        source = line.source_org_id, line.source_actor_id
        if line.destination_actor_id != self._caller.principal_id:
            self._caller.require_scope(WRITING_AS_OTHERS)
        if self._mapped.setdefault(source, line.destination_actor_id) != line.destination_actor_id:
            raise on_line(number, Conflict("An earlier line maps this actor to someone else."))
        self._unused.setdefault(source, number)

    def author(self, header: Header, actor_id: str | None, record_type: str, field: str = "actor_id") -> str:
        return self._principal(header, actor_id, record_type, field, self._keep_ids)

    def decider(self, header: Header, actor_id: str, record_type: str, field: str) -> str:
        """Who ended, retracted or dismissed something. Tools made for Titen do not know to map these."""
        return self._principal(header, actor_id, record_type, field, keep_id=True)

    def require_all_used(self) -> None:
        for number in self._unused.values():
            raise on_line(number, Invalid("No record has the actor that this line maps."))

    def _principal(
        self, header: Header, actor_id: str | None, record_type: str, field: str, keep_id: bool
    ) -> str:
        importer = self._caller.principal_id
        if header.format_version == 1:
            return importer
        if actor_id is None:
            raise Invalid.field(field, "is required")
        if (source := (header.org_id, actor_id)) in self._mapped:
            self._unused.pop(source, None)
            return self._mapped[source]
        if actor_id == importer or (keep_id and self._caller.holds(WRITING_AS_OTHERS)):
            return actor_id
        raise UnresolvedReference(
            f'Field "{field}" names another principal, so it needs a "titen.import.actor_map" line.',
            record_type=record_type,
            field=field,
            dependency_type="actor_mapping",
        )
