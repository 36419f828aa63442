"""How each standing and relation looks. No two differ by colour alone."""

from typing import NamedTuple

INK, MUTED, PAPER = "#1c2430", "#566070", "#ffffff"
_GREEN, _AMBER, _RED, _BLUE = "#1b7345", "#935800", "#b3261e", "#35589c"


class Standing(NamedTuple):
    glyph: str
    colour: str
    fill: str
    dashes: str


class Stroke(NamedTuple):
    colour: str
    dashes: str
    head: str
    """A path that ends at the origin, arriving from the left."""
    solid_head: bool = True


_PLAIN = Standing("", MUTED, PAPER, "none")
_SOUND = Standing("✓", _GREEN, "#f4faf6", "none")
_DOUBTED = Standing("!", _AMBER, "#fff8e8", "8 3")
_FALLEN = Standing("✕", _RED, "#fdf3f2", "2 3")
_ENDED = Standing("○", MUTED, "#f3f4f6", "2 3")
_STANDINGS = {
    **dict.fromkeys(
        ("active", "live", "succeeded", "completed", "confirmed", "verified", "approved"), _SOUND
    ),
    **dict.fromkeys(("disputed", "proposed", "unknown"), _DOUBTED),
    **dict.fromkeys(("unsupported", "retracted", "revoked", "rejected", "failed"), _FALLEN),
    **dict.fromkeys(("superseded", "expired", "archived", "purged", "deleted", "cancelled"), _ENDED),
}

_TRIANGLE, _CHEVRON = "M0 0L-10 -4.5V4.5Z", "M-7 -5L0 0L-7 5L0 0H-10"
_FLOW = Stroke(_BLUE, "none", _CHEVRON, solid_head=False)
_STROKES = {
    "supports": Stroke(_GREEN, "none", _TRIANGLE),
    "contradicts": Stroke(_RED, "7 4", "M-10 0H-4V-6H-2V6H-4V0"),
    "qualifies": Stroke(_AMBER, "2 3", "M0 0L-5 -4.5L-10 0L-5 4.5Z"),
    "echoes": Stroke(MUTED, "2 5", "M-10 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0", solid_head=False),
    "supersedes": Stroke(MUTED, "10 3 2 3", _TRIANGLE, solid_head=False),
}


def standing(status: str | None) -> Standing:
    return _STANDINGS.get(status or "", _PLAIN)


def stroke(relation: str, dismissed: bool) -> Stroke:
    """What only carries a record onward, as into a context or a run, shares one look."""
    usual = _STROKES.get(relation, _FLOW)
    return usual._replace(colour=MUTED, dashes="1 7") if dismissed else usual


def meaning(relation: str, dismissed: bool) -> str:
    return (relation if relation in _STROKES else "leads to") + (", dismissed" if dismissed else "")
