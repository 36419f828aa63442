"""Users' text, made fit for an XML document. An XML library escapes markup, but not these."""

import re

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """Spell out each character that XML forbids, as \\u001b."""
    return _FORBIDDEN.sub(spelled_out, text)


def spelled_out(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
