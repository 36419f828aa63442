"""Every declared type, with text in every place that can hold any. A failure here means: see survivors.py."""

import re
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import pytest
from pydantic import BaseModel

from claimgraph.graph import catalog
from claimgraph.graph.erasure.redaction import DIGEST, redacted
from claimgraph.graph.erasure.survivors import OWN, REFERENCES
from claimgraph.graph.store.records import RECORD_TYPES, decode, encode, index_keys, is_instant

catalog.declare_records()

NOW = "2026-03-04T05:06:07.000Z"
SHAPED = {"start": "22:00", "end": "06:00", "time_zone": "UTC"}
TYPES = [model for model in RECORD_TYPES.values() if model.__module__.startswith("claimgraph.")]
NOT_REFERENCES = {"source_id", "native_id", "native_ids", "data_target_id", "org_ids"}
"""Named like ids, but someone's own words or digests, or only in bookkeeping."""


def filled(kind, name):
    """A value whose text says which field it is in."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, UnionType):
        return filled(inner[0], name)
    if origin is Literal:
        return inner[0]
    if origin in (list, tuple):
        return origin([filled(each, name) for each in inner if each is not ...])
    if origin is dict:
        return {filled(inner[0], name): filled(inner[1], name)}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind.model_construct(**{n: filled(f.annotation, n) for n, f in kind.model_fields.items()})
    if kind in (bool, int, float):
        return kind(1)
    return NOW if is_instant(name) else SHAPED.get(name, f"<{name}>")


def worded_fields(record):
    return set(re.findall(r"<(\w+)>", repr(record)))


@pytest.mark.parametrize("model", TYPES, ids=lambda model: model.__name__)
def test_a_type_keeps_only_the_text_that_is_declared_and_still_decodes(model):
    whole = filled(model, "")
    left = redacted(whole, NOW)
    assert worded_fields(left) == worded_fields(whole) & {*REFERENCES, *OWN.get(model, ())}
    assert decode(model.__name__, encode(left)) == left == redacted(left, "2027-01-01T00:00:00.000Z")
    assert index_keys("org", left)
    assert isinstance(getattr(left, "summary", ""), str)


@pytest.mark.parametrize("model", TYPES, ids=lambda model: model.__name__)
def test_no_prose_survives_and_no_reference_is_lost_unawares(model):
    named_like_ids = {name for name in worded_fields(filled(model, "")) if name.endswith(("_id", "_ids"))}
    assert named_like_ids <= REFERENCES | NOT_REFERENCES
    for name in model.model_fields.keys() & {*REFERENCES, *OWN.get(model, ())}:
        declared = repr(model.model_fields[name])
        assert all(int(longest) <= 200 for longest in re.findall(r"max_length=(\d+)", declared)), name


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("a1" * 16, "-"),
        (f"mail#{'a1' * 16}", "mail#-"),
        (f"doc_{'a1' * 32}", "doc_-"),
        (f"msg_{'a1' * 16}", None),
    ],
)
def test_a_digest_is_told_from_a_records_id(name, left):
    assert DIGEST.sub("-", name) == (left or name)
