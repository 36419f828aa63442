"""The building blocks of what callers send, and how a mistake in it is described."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from claimgraph.graph.clock import parse_instant
from claimgraph.graph.errors import Invalid

DEEPEST_JSON = 64
LARGEST_METADATA = 16_000
NEVER_IGNORED = ("dry_run", "known_at", "view")
"""A caller who sends one of these and is not understood would be badly misled."""


class Input(BaseModel):
    """A request body. Types are never coerced."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class Query(BaseModel):
    """The options of a read, which may arrive as text."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def text(longest: int) -> StringConstraints:
    """Something besides white space, and no NUL. Anything else is kept as it was sent."""
    return StringConstraints(max_length=longest, pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")


def _whole(number: object) -> object:
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _not_null(value: object) -> object:
    if value is None:
        raise ValueError("must not be null")
    return value


def require_storable(text: str) -> None:
    """For text inside a free-form value, which no string constraint reaches."""
    if "\0" in text:
        raise ValueError(_NO_NUL)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(_PROBLEMS["string_unicode"]) from None


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    try:
        stored = json_text(metadata)
    except (TypeError, ValueError):
        raise ValueError("must be JSON with finite numbers") from None
    if len(stored) > LARGEST_METADATA:
        raise ValueError(f"must be at most {LARGEST_METADATA:,} characters as JSON")
    # JSON spells NUL as an escape, which an escaped backslash can look like.
    require_storable(stored.replace("\\\\", "").replace("\\u0000", "\0"))
    return metadata


def _structured(value: JsonValue) -> JsonValue:
    try:
        orjson.dumps(value)
    except TypeError:
        raise ValueError("must be JSON whose integers fit in 64 bits, with no lone surrogates") from None
    _storable({"": value})
    return value


def json_text(value: object) -> str:
    """Free-form JSON is stored as text, which keeps its order, its nulls and its large integers."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


LONGEST_PROSE = 4000

Identifier = Annotated[str, text(200)]
Name = Annotated[str, text(120)]
Prose = Annotated[str, text(LONGEST_PROSE)]
Instant = Annotated[
    str,
    StringConstraints(max_length=64),
    AfterValidator(parse_instant),
    Field(examples=["2026-03-04T05:06:07Z"]),
]
Whole = BeforeValidator(_whole)
"""JSON has one kind of number, so 200.0 is an integer. Put this after an integer's bounds."""
NotNull = BeforeValidator(_not_null)
"""For the few optional fields where null does not count as omitted."""
DryRun = Annotated[bool, Field(description="Report what would change, and change nothing.")]
ExpectedVersion = Annotated[int, Field(ge=1), Whole]
_FREE_FORM = {"x-largest-json": LARGEST_METADATA}
"""A schema has no word of its own for the length of a value as text."""
Metadata = Annotated[
    dict[str, Any], AfterValidator(_storable), WithJsonSchema({"type": "object", **_FREE_FORM})
]

Structured = Annotated[JsonValue, AfterValidator(_structured), WithJsonSchema(_FREE_FORM)]
"""Any JSON, for the rare field whose shape is truly its user's. Keys come back sorted."""

M = TypeVar("M", bound=BaseModel)


def parse(model: type[M], fields: dict[str, Any], ignored: list[str] | None = None) -> M:
    """Check what a caller sent. A null counts as omitted, and is removed from `fields`.

    Unknown fields are refused, unless there is an `ignored` list to name them in.
    """
    while True:
        try:
            parsed: M = model.__pydantic_validator__.validate_python(fields)
            return parsed
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        forgiven = [error for error in errors if _forgivable(error, ignored is not None)]
        if not forgiven:
            # A misspelt field explains a missing one, so it is named first.
            error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
            if not error["loc"]:
                raise Invalid(f"The request {_problem(error)}.")
            raise Invalid.field(field_path(error["loc"]), _problem(error))
        for error in forgiven:
            *parents, name = error["loc"]
            holder: Any = fields
            for parent in parents:
                holder = holder[parent]
            del holder[name]
            if ignored is not None and error["type"] == "extra_forbidden":
                ignored.append(field_path(error["loc"]))


def field_path(location: Sequence[str | int]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:200]}" for part in location)[1:]


def _forgivable(error: ErrorDetails, lenient: bool) -> bool:
    if not error["loc"] or isinstance(error["loc"][-1], int):
        return False
    if error["type"] == "extra_forbidden":
        return lenient and error["loc"][-1] not in NEVER_IGNORED
    return error["input"] is None and error["type"] != "value_error"


_NO_NUL = "must not hold a NUL character"
_PROBLEMS = {
    "missing": "is required",
    "extra_forbidden": "is not supported here",
    "string_type": "must be a string",
    "string_unicode": "must not hold a lone surrogate",
    "string_too_long": "must be at most {max_length:,} characters",
    "int_type": "must be an integer",
    "int_parsing": "must be an integer",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "list_type": "must be an array",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "literal_error": "must be one of {expected}",
    "too_short": "must have at least {min_length:,} item(s)",
    "too_long": "must have at most {max_length:,} items",
    "greater_than": "must be above {gt:,.16g}",
    "greater_than_equal": "must be at least {ge:,.16g}",
    "less_than_equal": "must be at most {le:,.16g}",
    "value_error": "{error}",
}


def _problem(error: ErrorDetails) -> str:
    if error["type"] == "string_pattern_mismatch":
        return _NO_NUL if "\0" in error["input"] else "must not be blank"
    if template := _PROBLEMS.get(error["type"]):
        return template.format_map(error.get("ctx", {}))
    return f"is not valid: {error['msg']}"


def parse_json_object(data: bytes | str, what: str = "The body") -> dict[str, Any]:
    # The standard parser keeps large integers whole, and lets a lone surrogate through to be named by field.
    try:
        value = json.loads(data)
    except RecursionError:
        raise Invalid(f"{what} is nested more than {DEEPEST_JSON} levels deep.") from None
    except ValueError as error:
        raise Invalid(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Invalid(f"{what} must be a JSON object.")
    level: list[Any] = [value]
    for _ in range(DEEPEST_JSON):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return value
    raise Invalid(f"{what} is nested more than {DEEPEST_JSON} levels deep.")
