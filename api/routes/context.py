from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.context import compiler, manifests
from claimgraph.graph.context.compiler import ContextRequest, Preview
from claimgraph.graph.context.feedback import FeedbackReceipt, NewFeedback, give_feedback
from claimgraph.graph.context.manifests import ClaimNamed, Selection, StoredPack
from claimgraph.graph.context.packs import Pack
from claimgraph.graph.context.told import Tellings, ToldQuery, told
from claimgraph.graph.spaces import context

router = Router("context")

READ = "context:read or context:compile"


@router.post("/context/compile", "context:compile", lenient=True)
async def compile_(body: ContextRequest, call: Call) -> Envelope[Pack]:
    """The claims that best serve a task, within a budget of tokens. What was given is put on the record."""
    choice = await call.read(context.choose, call.index, body)
    return await call.write(compiler.record, choice.data)


@router.post("/context/preview", "context:compile")
async def preview(body: ContextRequest, call: Call) -> Envelope[Preview]:
    """Compile without storing anything, and list what was left out."""
    return await call.read(context.preview, call.index, body)


@router.get("/context", READ)
async def list_(query: ToldQuery, call: Call) -> Envelope[Tellings]:
    """Who was told what, oldest first. Other principals' contexts need `view=organization`."""
    return await call.read(told, query)


@router.get("/context/{context_id}", READ)
async def manifest(context_id: str, call: Call) -> Envelope[StoredPack]:
    """A context exactly as it was given, beside what has changed since."""
    return await call.read(manifests.read_back, context_id)


@router.get("/context/{context_id}/explain", READ)
async def explain(context_id: str, query: ClaimNamed, call: Call) -> Envelope[Selection]:
    """Why a claim was in a context, or was not."""
    return await call.read(manifests.explain_selection, context_id, query)


@router.post("/context/{context_id}/feedback", "feedback:write", creates=True, lenient=True)
async def feedback(context_id: str, body: NewFeedback, call: Call) -> Envelope[FeedbackReceipt]:
    """Say what came of a context, or of one claim in it."""
    return await call.write(give_feedback, context_id, body)
