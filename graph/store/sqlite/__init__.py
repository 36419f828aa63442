"""The embedded engine: one SQLite file in a data folder."""
