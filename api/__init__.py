"""Thin doors onto the graph: HTTP and the command line."""
