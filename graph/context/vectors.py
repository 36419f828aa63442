"""What texts mean, as vectors. Each shard has its own, and holds in them only what its text index holds."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from weakref import ref

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from claimgraph.graph.context.nodes import Node

Vector = NDArray[np.float32]

MOST_TOKENS, MOST_CHARACTERS = 256, 2000
MOST_AWAITED = 2000
"""A search waits while this many texts are embedded. More are left to a background thread."""


class Model:
    def __init__(self, tokenizer_file: Path, weights_file: Path) -> None:
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights_file, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.dimensions = len(self._pooled(self._tokenizer.encode("a").ids))
        self.background = ThreadPoolExecutor(1, "embed")

    def embed(self, text: str) -> Vector:
        """Zero for a script that the model can only spell out, since all such texts look alike to it."""
        text = text[:MOST_CHARACTERS]
        tokens = self._tokenizer.encode(text).ids
        pieces = len(tokens) - 2
        spelt_out = not text.isascii() and pieces > len(text) / 2
        if spelt_out or 2 * sum(token == self._unknown for token in tokens) >= pieces:
            return np.zeros(self.dimensions, np.float32)
        return _unit(self._pooled(tokens))

    def blend(self, texts: Sequence[str]) -> Vector:
        return _unit(np.sum([self.embed(text) for text in dict.fromkeys(texts)], axis=0))

    def new_vectors(self) -> "Vectors":
        return Vectors(self)

    def _pooled(self, tokens: list[int]) -> Vector:
        """One text at a time, so that its vector never depends on what shared its batch."""
        ids = np.array([tokens], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled: Vector = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(0)
        return pooled


class Likeness:
    """The cosine between a task and each text of a shard. It holds until the shard next changes."""

    def __init__(self, cosines: Vector, nodes: list[Node], rows: dict[Node, int]) -> None:
        self._cosines, self._nodes, self._rows = cosines, nodes, rows

    def of(self, node: Node) -> float:
        row = self._rows.get(node)
        return 0 if row is None else max(round(self._cosines.item(row), 3), 0)

    def nearest(self, least: float) -> Iterator[Node]:
        rows = np.flatnonzero(self._cosines >= least)
        return (self._nodes[row] for row in rows[np.argsort(-self._cosines[rows])])


class Vectors:
    def __init__(self, model: Model) -> None:
        self._model, self._lock = model, Lock()
        self._waiting: dict[Node, str] = {}
        self._matrix = np.zeros((0, model.dimensions), np.float32)
        self._nodes: list[Node] = []
        self._rows: dict[Node, int] = {}
        self._in_background = False

    def add(self, node: Node, text: str) -> None:
        with self._lock:
            self._waiting[node] = text[:MOST_CHARACTERS]

    def remove(self, node: Node) -> None:
        with self._lock:
            self._waiting.pop(node, None)
            if (row := self._rows.pop(node, None)) is not None:
                last = self._nodes.pop()
                if last is not node:
                    self._nodes[row], self._rows[last] = last, row
                    self._matrix[row] = self._matrix[len(self._nodes)]
                self._matrix[len(self._nodes)] = 0

    def complete(self) -> bool:
        """Embed what is waiting. False if that is too much to wait for, and goes on in the background."""
        if self._in_background:
            return False
        if len(self._waiting) > MOST_AWAITED:
            self._in_background = True
            self._model.background.submit(_work_off, ref(self))
            return False
        while self._embed_one():
            pass
        return True

    def compare(self, task: Vector) -> Likeness:
        return Likeness(self._matrix[: len(self._nodes)] @ task, self._nodes, self._rows)

    def take_turn(self) -> None:
        """One text a turn, so that shards share the thread and the process can stop at any time."""
        more = False
        try:
            if self._embed_one():
                self._model.background.submit(_work_off, ref(self))
                more = True
        finally:
            if not more:
                self._in_background = False

    def _embed_one(self) -> bool:
        with self._lock:
            if not self._waiting:
                return False
            node, text = self._waiting.popitem()
            self._waiting[node] = text
        vector = self._model.embed(text)
        with self._lock:
            if self._waiting.get(node) is text:
                del self._waiting[node]
                row = self._rows[node] = len(self._nodes)
                if row == len(self._matrix):
                    self._matrix.resize((row + row // 8 + 8, self._model.dimensions), refcheck=False)
                self._matrix[row] = vector
                self._nodes.append(node)
        return True


def _work_off(backlog: Callable[[], Vectors | None]) -> None:
    """An evicted shard's backlog goes with it."""
    if vectors := backlog():
        vectors.take_turn()


def _unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)
