from claimgraph.graph.store.records import RECORD_TYPES, is_instant


def test_a_field_that_is_named_like_an_instant_holds_text():
    """Neo4j stores these as native times, and refuses the whole write if one is anything else."""
    held = {
        (label, name): {each.get("type") for each in field.get("anyOf", [field])} - {"null"}
        for label, model in RECORD_TYPES.items()
        for name, field in model.model_json_schema()["properties"].items()
        if is_instant(name)
    }
    assert ("Claim", "created_at") in held
    assert {where: types for where, types in held.items() if types != {"string"}} == {}
