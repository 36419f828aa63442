"""Titen's export format, in and out: JSON Lines, a page at a time or as one file."""
