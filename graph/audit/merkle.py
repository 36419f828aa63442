"""Merkle trees, hashed as in RFC 9162, section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class GrowingTree:
    """Gives the root after any leaf, and keeps only one hash for each level."""

    def __init__(self) -> None:
        self._size = 0
        self._peaks: list[bytes] = []

    def add(self, node: bytes) -> None:
        self._size = size = self._size + 1
        while not size & 1:
            node, size = _parent(self._peaks.pop(), node), size >> 1
        self._peaks.append(node)

    @property
    def root(self) -> bytes:
        *left, node = self._peaks or [sha256().digest()]
        for peak in reversed(left):
            node = _parent(peak, node)
        return node


class Tree:
    """Keeps every level, so that it can prove any leaf."""

    def __init__(self, leaves: Iterable[bytes]) -> None:
        self._levels = [level := list(leaves)]
        while len(level) > 1:
            odd = level[-1:] if len(level) % 2 else []
            level = [*map(_parent, level[::2], level[1::2]), *odd]
            self._levels.append(level)
        self.root = level[0] if level else sha256().digest()

    def proof(self, index: int) -> list[bytes]:
        siblings = ((level, (index >> height) ^ 1) for height, level in enumerate(self._levels))
        return [level[sibling] for level, sibling in siblings if sibling < len(level)]


def includes(root: bytes, size: int, index: int, leaf: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 <= index < size:
        return False
    node, last, unused = leaf, size - 1, list(reversed(proof))
    while last:
        if index & 1 or index < last:
            if not unused:
                return False
            node = _parent(unused.pop(), node) if index & 1 else _parent(node, unused.pop())
        index, last = index >> 1, last >> 1
    return not unused and node == root
