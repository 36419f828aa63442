"""An answer's JSON as the server's own types, also when the server is newer than this client."""

from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator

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
        # A nested model's own validator, which would otherwise be used, still has the closed choices.
        return SchemaValidator(_opened(self._exact.core_schema), _use_prebuilt=False)


def _opened(schema: Any) -> Any:
    """A copy in which any text passes for a choice. A literal with one value is a tag, and is kept."""
    if type(schema) in (list, tuple):
        return type(schema)(map(_opened, schema))
    if not isinstance(schema, dict):
        return schema
    choices = schema["expected"] if schema.get("type") == "literal" else ()
    if len(choices) > 1 and all(isinstance(each, str) for each in choices):
        return {"type": "str"} | ({"ref": schema["ref"]} if "ref" in schema else {})
    return {name: _opened(each) for name, each in schema.items()}
