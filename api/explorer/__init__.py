"""The web explorer. Its pages call the API's own operations, and hold no rule."""

SECRET_VARIABLE = "CLAIMGRAPH_EXPLORER_SECRET"
TICKETS_VARIABLE = "CLAIMGRAPH_EXPLORER_TICKETS"


def serves(path: str) -> bool:
    return path == "/" or path.startswith("/explore/")
