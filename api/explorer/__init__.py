"""The web explorer. Its pages call the API's own operations, and hold no rule."""
