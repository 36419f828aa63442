"""Runs: who was at work when something was recalled or recorded."""
