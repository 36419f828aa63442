"""Stored text as a model is shown it: a JSON string on one line, which nothing inside it can end."""

import json
import re

_JOINERS = "\u200c\u200d"
"""Invisible, but Persian, Indic scripts and emoji are misspelt without them."""
# Hosts frame a tool's answer in tags. The rest pass for a quotation mark, or carry hidden text.
_MISLEADING = re.compile(r"<(?=[/|!?\w])|[\uff02\U000e0100-\U000e01ef]")


def quoted(text: str, longest: int | None = None) -> str:
    literal = json.dumps(text[:longest], ensure_ascii=False)
    if not literal.isprintable():
        literal = "".join(c if c.isprintable() or c in _JOINERS else _escaped(c) for c in literal)
    literal = _MISLEADING.sub(lambda found: _escaped(found[0]), literal)
    return literal + (f" (cut from {len(text):,} characters)" if longest and len(text) > longest else "")


def plain_id(record_id: str) -> str:
    """An imported record keeps the id that its file gave it, which may be any text."""
    return record_id if re.fullmatch(r"[\w-]+", record_id, re.ASCII) else quoted(record_id)


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]
