"""An organization with some of everything that verification must account for."""

from types import SimpleNamespace

from tests.client import cited, data
from tests.clocks import this_moment
from tests.evidence.acts import retract, undo


def tell_story(owner):
    reading, log = owner.observe(), owner.observe("The log says cone 8.", ref="log")
    doubt = owner.observe("The cones had not bent.", ref="cones")
    claim = owner.claim(reading, log)
    derived = owner.claim(claim, statement="The glaze will mature.", contradicts=[doubt])
    for value in (8, 9):
        owner.claim(reading, statement=f"It is cone {value}.", attribute="cone", value=value)
    before = this_moment()
    undo(owner, data(retract(owner, source_ref="cones")))
    for _ in range(2):
        sources = cited(supports=[log])
        data(owner.post(f"/v1/claims/{claim}/sources/withdraw", sources=sources, reason="Misread."))
        data(owner.post(f"/v1/claims/{claim}/sources", sources=sources))
    data(retract(owner, source_ref="log"))
    old = owner.claim(reading, statement="Old.")
    data(owner.post(f"/v1/claims/{old}/revoke", reason="Old.", expected_version=1))
    owner.space()
    owner.colleague()
    compiled = owner.post("/v1/context/compile", subject_id="kiln", task="kiln cone glaze", max_tokens=900)
    context = data(compiled)["context_id"]
    return SimpleNamespace(
        reading=reading, log=log, doubt=doubt, claim=claim, derived=derived, context=context, before=before
    )
