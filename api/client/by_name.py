"""Every operation by its `operationId`, checked against the route's own declaration."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from claimgraph.api.client.operations import Fields, Operation, named
from claimgraph.api.client.references import Ref, id_of
from claimgraph.api.client.session import Session
from claimgraph.graph.errors import Invalid

Argument = Ref | BaseModel | bytes
"""An id in the path, the operation's input model, or a file to upload."""


async def call(
    session: Session, operation_id: str, arguments: Sequence[Argument], fields: Fields, returns: Any
) -> Any:
    operation, ids, fields, content = _sorted_out(operation_id, arguments, fields)
    if operation.answer is dict:
        raise Invalid(f"{operation_id} is a stream. Use each().")
    _require_type(operation_id, operation.answer, returns)
    return await session.ask(operation, ids, fields, content)


def each(
    session: Session, operation_id: str, arguments: Sequence[Argument], fields: Fields, returns: Any
) -> AsyncGenerator[Any, None]:
    operation, ids, fields, _ = _sorted_out(operation_id, arguments, fields)
    if operation.answer is dict:
        _require_type(operation_id, dict, returns)
        return session.follow(operation, fields)
    page = get_origin(operation.answer) or operation.answer
    lists = {name: kind for name, kind in get_type_hints(page).items() if get_origin(kind) is list}
    if operation.method != "GET" or len(lists) != 1:
        raise Invalid(f"{operation_id} does not give one list. Use call().")
    ((items, kind),) = lists.items()
    (item,) = get_args(operation.answer) or get_args(kind)
    _require_type(operation_id, item, returns)
    limit = fields.get("limit") if "limit" in operation.model.model_fields else None
    return session.each(operation, ids, fields, items, limit if isinstance(limit, int) else None)


def _sorted_out(
    operation_id: str, arguments: Sequence[Argument], fields: Fields
) -> tuple[Operation[Any], list[str], Fields, bytes]:
    operation, ids, content = named(operation_id), [], b""
    for argument in arguments:
        if type(argument) is operation.model:
            given = {name: value for name, value in argument if name in argument.model_fields_set}
            fields = {**given, **fields}
        elif isinstance(argument, bytes) and operation.upload:
            content = argument
        else:
            ids.append(id_of(argument))
    return named(operation_id, ids), ids, fields, content


def _require_type(operation_id: str, given: Any, expected: Any) -> None:
    """Before anything is sent, so that a wrong annotation cannot follow a write."""
    if expected is not None and expected != given:
        raise Invalid(f"{operation_id} gives {given!r}, and not {expected!r}.")
