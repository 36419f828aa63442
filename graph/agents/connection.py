"""One agent's stretch of work: who it is, which run it is, and where its records go."""

from dataclasses import dataclass
from secrets import token_hex
from typing import Literal, TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import ApiKey, Owned
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.errors import Forbidden, Invalid, NotFound, OutOfReach
from claimgraph.graph.evidence.records import Evidence
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.managed.placing import named_space
from claimgraph.graph.managed.records import Space
from claimgraph.graph.store.reader import Reader

E = TypeVar("E", bound=Evidence)

GENERAL = "general"
"""The subject of whatever is given none."""
SCOPES = (
    "observations:write",
    "claims:read",
    "claims:write",
    "evidence:read",
    "evidence:write",
    "context:compile",
)

Sharing = Literal["private", "organization"]


class Options(Query):
    """What whoever sets an agent up may choose for it."""

    run: Identifier | None = None
    subject: Identifier | None = None
    visibility: Sharing | None = None


class LocalOptions(Options):
    principal: Identifier = "agent"


@dataclass(frozen=True)
class Connection:
    index: SearchIndex
    options: Options
    label: str

    @property
    def run_id(self) -> str:
        return self.options.run or self.label

    def subject(self, caller: Caller, named: str | None) -> str | None:
        confined = caller.confinement.get("subject_id")
        if named and confined and named != confined:
            raise Forbidden('This key is confined to one subject. Leave "subject" out.')
        return named or confined or self.options.subject


def new_label() -> str:
    return f"mcp-{token_hex(8)}"


def space_for(graph: Reader, caller: Caller, space_id: str | None) -> Space | None:
    if space_id and caller.confinement.get("project_id", space_id) != space_id:
        raise Forbidden('This key is confined to one project. Leave "space_id" out.')
    space_id = space_id or caller.confinement.get("project_id")
    try:
        return named_space(graph, caller, space_id) if space_id else None
    except OutOfReach:
        raise NotFound('Field "space_id" names no Space that you can see. It is usually left out.') from None


def local_agent(org_id: str, principal_id: str) -> Caller:
    """Started by whoever holds the store, so it needs no stored key. It has none of the operator's powers."""
    key = ApiKey(
        id="local",
        key_hash="",
        label="local agent",
        principal_id=principal_id,
        principal_kind="agent",
        scopes=list(SCOPES),
        max_trust="asserted",
        created_at="",
        not_before="",
    )
    return Caller(org_id, key, local=True)


def named(graph: Reader, caller: Caller, model: type[E], record_id: str, field: str) -> E:
    """Absent, foreign and hidden records get one refusal."""
    record = graph.get(model, record_id)
    if record is None or not caller.sees(record):
        if (other := graph.get(Evidence, record_id)) and caller.sees(other):
            raise Invalid.field(field, f"needs a claim's id, and that {other.noun} is no claim")
        noun = "claim or observation" if model is Evidence else "claim"
        raise NotFound(f'Field "{field}" names no {noun} that you can see. Copy a whole id from an answer.')
    return record


def require_own(caller: Caller, record: Owned) -> None:
    """An agent can be talked into things, so whatever its key allows, it takes away only what it wrote."""
    if record.actor_id != caller.principal_id:
        raise Forbidden(
            f"That {record.noun} is another principal's, and you can alter only your own records. "
            'To disagree with a claim, call cite with the relation "contradicts".'
        )
