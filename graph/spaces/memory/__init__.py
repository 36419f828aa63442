"""Memories: what a Space or a person has chosen to keep in mind."""
