"""Users' text in headers. An HTTP library's own complaint about a bad one would quote it."""

import re

from claimgraph.graph.errors import Invalid

_PLAIN = re.compile("[!-~]{1,200}")


def plain(text: str, what: str) -> str:
    if not _PLAIN.fullmatch(text):
        raise Invalid(f"{what} must be 1 to 200 ASCII characters, with no spaces.")
    return text


def bearer(key: str) -> str:
    """A key that was read from a file ends in a line break."""
    return f"Bearer {plain(key.strip(), 'An API key')}"
