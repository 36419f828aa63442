"""Finding a binding's connector. Each loads only when it is used."""

from importlib import import_module
from typing import Protocol, cast, get_args

from claimgraph.graph.errors import Invalid
from claimgraph.graph.inputs import Input
from claimgraph.graph.spaces.sources.items import Findings, Visit
from claimgraph.graph.spaces.sources.records import BindingFields, SourceType

TYPES: tuple[SourceType, ...] = get_args(SourceType)
"""Each names a module of this package, and the binding's field that holds that module's settings."""


class Connector(Protocol):
    def check(self, visit: Visit, settings: Input) -> None:
        """Refuse settings that cannot work, without calling any host."""

    def read(self, visit: Visit, settings: Input) -> Findings: ...


def connector(name: SourceType) -> Connector:
    return cast("Connector", import_module(f"{__package__}.{name}"))


def type_of(fields: BindingFields) -> SourceType:
    given = [name for name in TYPES if getattr(fields, name)]
    if len(given) != 1:
        raise Invalid(f"A binding has the settings of exactly one of: {', '.join(TYPES)}.")
    return given[0]
