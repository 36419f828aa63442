"""Asking a person, and the grants that come of it."""
