"""How a kind of record is declared. A declaration is all that an engine needs to store it."""

import time
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from hashlib import blake2b
from os import urandom
from typing import Any, ClassVar, Self

import orjson
from pydantic import BaseModel, ConfigDict

from claimgraph.graph import catalog


class _RecordTypes(Mapping[str, type["Record"]]):
    """Every record type, by label. Declaring them all is slow, so that waits until a command needs it."""

    def __init__(self) -> None:
        self.declared: dict[str, type[Record]] = {}

    def __getitem__(self, label: str) -> type["Record"]:
        return self.declared.get(label) or self._all()[label]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._all()))

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, type["Record"]]:
        catalog.declare_records()
        return self.declared


RECORD_TYPES = _RecordTypes()

EVERY = "all"
"""The index that each record type has without declaring it."""


def new_id(prefix: str) -> str:
    """Ids begin with the time, so that new ones land at the end of an index."""
    return f"{prefix}_{time.time_ns():016x}{urandom(8).hex()}"


class Record(BaseModel):
    """One version of a node. A subclass that names a `prefix` can be stored, labelled with its class name."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    prefix: ClassVar[str]
    noun: ClassVar[str]
    """What events and answers call this type."""
    indexed: ClassVar[tuple[str, ...]] = ()
    """Fields or properties that `find` can look up. A record whose value is None is left out."""
    governs_access: ClassVar[bool] = False
    """Whether writing one can change what a key may do."""
    ledgered: ClassVar[bool] = True
    """False for bookkeeping that has no history and no events."""

    id: str

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "prefix" in vars(cls):
            RECORD_TYPES.declared[cls.__name__] = cls

    @classmethod
    def new_id(cls) -> str:
        return new_id(cls.prefix)

    def but(self, **fields: object) -> Self:
        """The same record with some fields changed, checked like a new one."""
        changed: Self = self.__pydantic_validator__.validate_python(self.__dict__ | fields)
        return changed


@cache
def is_instant(field: str) -> bool:
    """Times are known by their fields' names. An engine with a type for them uses it."""
    return field.endswith("_at") or field in ("valid_from", "valid_to", "not_before")


def encode(record: Record) -> str:
    """The canonical form that digests cover: compact JSON with sorted keys and no null fields."""
    fields = record.__pydantic_serializer__.to_python(record, exclude_none=True, exclude_computed_fields=True)
    return orjson.dumps(fields, option=orjson.OPT_SORT_KEYS).decode()


def decode(label: str, body: str) -> Record:
    model = RECORD_TYPES.declared.get(label) or RECORD_TYPES[label]
    record: Record = model.__pydantic_validator__.validate_json(body)
    return record


@lru_cache(maxsize=4096)
def index_key(org_id: str, label: str, index: str, value: str) -> bytes:
    """Indexes hold digests, so a key has one size whatever the user sent."""
    return blake2b(f"{org_id}\0{label}\0{index}\0{value}".encode(), digest_size=12).digest()


def index_keys(org_id: str, record: Record) -> dict[str, bytes]:
    label = type(record).__name__
    keys = {EVERY: index_key(org_id, label, EVERY, "")}
    for index in record.indexed:
        if (value := getattr(record, index)) is not None:
            keys[index] = index_key(org_id, label, index, value)
    return keys
