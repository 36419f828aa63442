"""Proving what was known, and that nobody rewrote it."""
