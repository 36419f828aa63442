"""An answer's JSON as the server's own types, also when the server is newer than this client."""

from functools import cached_property, partial
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema

from claimgraph.api.client.failures import Unreadable
from claimgraph.graph.inputs import field_path


class Shape:
    """Unknown fields are ignored, also in types that refuse them as input. Unknown choices stay as text."""

    def __init__(self, kind: Any) -> None:
        self._exact: TypeAdapter[Any] = TypeAdapter(kind)

    def read(self, content: bytes) -> Any:
        try:
            try:
                return self._exact.validate_json(content, extra="ignore")
            except ValidationError:
                return self._open.validate_json(content, extra="ignore")
        except ValidationError as invalid:
            error = invalid.errors()[0]
            cause = ": ".join(filter(None, [field_path(error["loc"]), error["msg"]]))
        raise Unreadable(f"The answer is not one that this client understands ({cause}).")

    @cached_property
    def _open(self) -> SchemaValidator:
        return SchemaValidator(_opened(self._exact.core_schema))


def _opened(schema: Any) -> Any:
    """A copy in which any text passes for a choice. A literal with one value is a tag, and is kept."""
    if type(schema) in (list, tuple):
        return type(schema)(map(_opened, schema))
    if not isinstance(schema, dict):
        return schema
    choices = schema["expected"] if schema.get("type") == "literal" else ()
    if len(choices) > 1 and all(isinstance(each, str) for each in choices):
        return core_schema.str_schema(ref=schema.get("ref"))
    if schema.get("type") == "model":
        # A model's own validator has the closed choices, so its fields are checked apart from it.
        made = partial(_constructed, schema["cls"])
        return core_schema.no_info_after_validator_function(
            made, _opened(schema["schema"]), ref=schema.get("ref")
        )
    return {name: _opened(each) for name, each in schema.items()}


def _constructed(model: type[BaseModel], checked: tuple[dict[str, Any], object, set[str]]) -> BaseModel:
    fields, _, given = checked
    return model.model_construct(given, **fields)
