"""Bindings to systems that own their data. They are read, and never written to."""
