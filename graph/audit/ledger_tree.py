"""An organization's ledger as a Merkle tree, with one leaf for each event."""

from collections.abc import Collection, Iterator
from itertools import groupby

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.audit.merkle import Tree, leaf_hash
from claimgraph.graph.audit.records import TreePage
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.ledger import chain
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Event, Session
from claimgraph.graph.store.reader import Reader

BLOCK = 256
"""A power of two, so that a tree over the blocks' roots is the tree over the events."""
BLOCKS_PER_PAGE = 256
EVENTS_PER_READ = 2000


def leaf(sequence: int, at: str, event_hash: bytes, digests: bytes) -> bytes:
    """The time and digests stand beside the hash, so a proof can show them and withhold the rest."""
    return leaf_hash(f"{sequence}\n{at}\n".encode() + event_hash + digests)


def split(digests: bytes) -> list[bytes]:
    return [digests[at : at + chain.DIGEST_BYTES] for at in range(0, len(digests), chain.DIGEST_BYTES)]


def every_event(session: Session) -> Iterator[Event]:
    after = 0
    while page := session.ledger(after, EVENTS_PER_READ):
        yield from page
        after = page[-1].sequence


class LedgerTree:
    """The tree over the first `size` events. Each read is a short one, since old events never change."""

    def __init__(self, errand: Errand, size: int) -> None:
        self.size, self._errand = size, errand
        whole = size // BLOCK
        self._roots = [root for page in range(0, whole, BLOCKS_PER_PAGE) for root in self._page(page, whole)]
        if size % BLOCK:
            self._roots.append(self._block(whole)[1].root)
        self._top = Tree(self._roots)
        self.root = self._top.root

    def proofs(self, sequences: Collection[int]) -> Iterator[tuple[Event, list[bytes]]]:
        for number, inside in groupby(sorted(sequences), lambda sequence: (sequence - 1) // BLOCK):
            events, block = self._block(number)
            if block.root != self._roots[number]:
                raise altered()
            for index in ((sequence - 1) % BLOCK for sequence in inside):
                yield events[index], block.proof(index) + self._top.proof(number)

    def _page(self, first: int, whole: int) -> list[bytes]:
        page_id = TreePage.id_for(self._errand.caller.org_id, first // BLOCKS_PER_PAGE)
        stored = self._errand.read(lambda graph, _: graph.get(TreePage, page_id))
        roots = split(bytes.fromhex(stored.roots)) if stored else []
        wanted = min(whole - first, BLOCKS_PER_PAGE)
        if len(roots) < wanted:
            roots += [self._block(first + number)[1].root for number in range(len(roots), wanted)]
            self._errand.write(_keep, TreePage(id=page_id, roots=b"".join(roots).hex()))
        return roots[:wanted]

    def _block(self, number: int) -> tuple[list[Event], Tree]:
        events = self._errand.read(_events, number * BLOCK, min(BLOCK, self.size - number * BLOCK))
        return events, Tree(leaf(e.sequence, e.at, chain.event_hash(e), e.digests) for e in events)


def _events(graph: Reader, caller: Caller, after: int, count: int) -> list[Event]:
    events = graph.ledger(after, count)
    if len(events) != count or events[-1].sequence != after + count:
        raise altered()
    return events


def _keep(tx: Transaction, caller: Caller, page: TreePage) -> None:
    stored = tx.get(TreePage, page.id)
    if stored is None or len(stored.roots) < len(page.roots):
        tx.keep(page, replacing=stored)


def altered() -> Unavailable:
    return Unavailable("The ledger has been altered, so nothing was signed. Run `claimgraph verify`.")
