"""Spaces and what they know: sessions, memories, knowledge, sources and the inbox."""
