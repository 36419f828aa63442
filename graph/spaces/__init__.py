"""Spaces: the projects that records belong to."""
